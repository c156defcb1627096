// Package examples holds the studies that 'sonde init' writes, one folder each.
package examples

import "embed"

// Files has a folder for each example, with a study.toml in it whose first line is a comment that asks its question.
//
//go:embed */*
var Files embed.FS
