// Package examples holds the studies that 'sonde init' writes, one folder each.
package examples

import "embed"

// Files has a folder for each example, with a study.toml in it whose first line is a comment that asks its question.
// The patterns leave out the state of an example that was run in place.
//
//go:embed */*.toml */*.tmpl */*.awk */*.csv
var Files embed.FS
