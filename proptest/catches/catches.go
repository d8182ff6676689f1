// Package catches holds the shrunk scenarios that have caught mutants. `tacverify mutate --save` writes
// them. One that is named after a mechanism catches that mechanism's mutant; the others are named by
// their content.
package catches

import "embed"

// Files holds the scenarios, as NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS
