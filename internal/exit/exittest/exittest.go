// Package exittest lets a test script require an exit status.
package exittest

import "github.com/rogpeppe/go-internal/testscript"

// Commands has one command, `status N ARG...`, which runs the program and requires the status N.
func Commands(program string) map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){"status": func(ts *testscript.TestScript, _ bool, args []string) {
		if err := ts.Exec(program, args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
			ts.Fatalf("want the status %s, got %v", args[0], err)
		}
	}}
}
