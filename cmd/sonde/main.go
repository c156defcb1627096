// Sonde answers questions about an expensive simulator with as few runs as possible.
package main

import (
	"os"

	"example.com/sonde/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
