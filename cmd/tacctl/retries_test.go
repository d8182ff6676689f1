package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The tests in this file are about a call that comes again, after something has happened to the first.

// earn has one write approved and run, which earns level 1.
func (c *session) earn() {
	c.operator("approve", c.waits(call(90, "write", `{"a":"earn"}`)))
	c.ask(call(91, "write", `{"a":"earn"}`), ran)
}

func TestADenialIsFinalInARestoredStore(t *testing.T) {
	s := newSite(t, supervisedPolicy)
	c := s.start("--supervised")
	s.operator("deny", c.waits(call(1, "write", `{"a":"denied"}`)))
	c.earn()
	c.end()
	s.operator("backup", "--out", s.path("backup"))
	require.NoError(t, os.Rename(s.path("store"), s.path("lost")))
	s.operator("restore", "--backup", s.path("backup"), "--archive", s.path("lost/archive.jsonl"))
	c = s.start("--supervised")
	c.ask(call(2, "write", `{"a":"denied"}`), refused, "final")
	c.ask(call(3, "write", `{"a":"earn"}`), ran)
	c.end()
}

func TestACallThatARepairHasLostWaitsAnew(t *testing.T) {
	s := newSite(t, supervisedPolicy)
	s.start("--supervised").end()
	published := s.read("store/archive.jsonl")
	c := s.start("--supervised")
	c.waits(call(1, "write", `{"a":"lost"}`))
	c.end()
	require.NoError(t, os.WriteFile(s.path("store/archive.jsonl"), []byte(published), 0o600))
	require.NoError(t, os.WriteFile(s.path("store/store.db"), []byte(published), 0o600))
	s.refusedOperator("check", "--repair", "--root", s.path("store/root.pub"))
	s.operator("check", "--repair", "--root", s.path("store/root.pub"), "--accept-loss")
	s.refusedOperator("release")
	require.NoError(t, os.Remove(s.path("store/observer.key")))
	c = s.start("--supervised")
	c.ask(call(1, "read", "{}"), "withheld")
	s.operator("release")
	s.operator("deny", c.waits(call(2, "write", `{"a":"in its slot"}`)))
	s.operator("approve", c.waits(call(3, "write", `{"a":"lost"}`)))
	c.ask(call(4, "write", `{"a":"lost"}`), ran)
	c.end()
}

func TestACallThatRunsAfterItsRecordsWerePrunedIsNotRunAgain(t *testing.T) {
	s := newSite(t, supervisedPolicy)
	c := s.start("--supervised", "--timeout", "1s")
	hangs := call(1, "write", `{"hang":true}`)
	id := c.waits(hangs)
	s.operator("close", "mcp#0")
	s.operator("prune", "--to", s.path("cold"))
	s.operator("approve", id)
	c.ask(hangs, "does not know whether")
	hangs = call(2, "write", `{"hang":true}`)
	c.ask(hangs, refused, "'mcp#0' 0")
	c.end()

	c = s.start("--supervised")
	require.NoError(t, os.Rename(s.path("cold"), s.path("away")))
	c.ask(hangs, refused, "'mcp#0' 0", "never answered")
	require.NoError(t, os.Rename(s.path("away"), s.path("cold")))
	c.ask(call(3, "write", `{"a":"other"}`), ran)
	c.ask(hangs, refused, "never answered")
	c.end()
}

func TestAGatewayStartsWithoutTheFolderThatItWasPrunedTo(t *testing.T) {
	s := newSite(t, supervisedPolicy)
	c := s.start("--supervised")
	s.operator("deny", c.waits(call(1, "write", `{"a":"denied"}`)))
	c.end()
	s.operator("close", "mcp#0")
	require.NoError(t, os.Remove(s.path("store/calls.cache")))
	s.operator("prune", "--to", s.path("cold"))
	require.NoError(t, os.Rename(s.path("cold"), s.path("away")))
	c = s.start("--supervised")
	c.ask(call(2, "write", `{"a":"denied"}`), refused, "final")
	c.end()
}

func TestADamagedDatabaseLetsNoOpenCallRunAgain(t *testing.T) {
	s := newSite(t, supervisedPolicy)
	c := s.start("--supervised", "--timeout", "1s")
	c.earn()
	hangs := call(1, "write", `{"hang":true,"for":"PAYMENT"}`)
	c.ask(hangs, "does not know whether")
	c.end()
	require.NoError(t, os.Remove(s.path("store/calls.cache")))
	require.NoError(t, os.WriteFile(s.path("store/store.db"), []byte(strings.ReplaceAll(s.read("store/store.db"), "PAYMENT", "PAYMENX")), 0o600))
	c = s.start("--supervised")
	c.ask(hangs, refused, "never answered")
	c.end()
}
