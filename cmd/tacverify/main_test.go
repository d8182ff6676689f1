package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tac/tac/internal/exit/exittest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"tacverify": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Cmds: exittest.Commands("tacverify")})
}
