// Package catches holds small scenarios that have caught mutants. A scenario that is named after a mechanism
// catches that mechanism's mutant. The others are named after what happens in them.
package catches

import "embed"

// Files holds the scenarios, as NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS
