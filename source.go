// Package tac carries the toolkit's own source, so that an installed tacverify can verify it with no
// checkout at hand. The library that engineers import is under impl/.
package tac

import "embed"

// Source is everything that tacverify reads or builds. The manual is there because some tests run its examples.
//
//go:embed go.mod go.sum source.go README.md cmd conform docs examples harness impl internal model mutants oracle proptest spec target
var Source embed.FS
