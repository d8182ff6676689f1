// Package catches holds small scenarios that have caught mutants. A scenario that is named after a mechanism
// catches that mechanism's mutant. The others are named after what happens in them. The folder schedules has
// the same for mechanisms that the simulation checks, and only the mutation campaign reads it.
package catches

import "embed"

// Files holds the scenarios, as NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS
