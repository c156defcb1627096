// Package examples holds the studies that 'sonde init' writes, one folder each.
package examples

import "embed"

// Files has a folder for each example, with a study.toml in it.
//
//go:embed */*
var Files embed.FS
