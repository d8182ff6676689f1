package main

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/dispatch"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

func TestARestartNeedsNobodyButAStartFromABaseBackupWithholds(t *testing.T) {
	c, world, dir := newCluster(t, false), target.NewWorld(wire.Ed25519, "a"), t.TempDir()
	c.kill("standby")
	require.NoError(t, world.Root.WriteFiles(filepath.Join(dir, "root")))
	running, down := &node{T: t, dir: filepath.Join(dir, "running")}, &node{T: t, dir: filepath.Join(dir, "down")}
	tacctl(t, "init", "--store", running.dir, "--root", filepath.Join(dir, "root.pub"), "--audience", world.Audience, "--database", c.url("primary"))
	require.NoError(t, os.CopyFS(down.dir, os.DirFS(running.dir)))
	positions := world.Compliant("e", 1, 0)
	claim := func(n *node) error {
		_, err := n.client.Load().Claim(t.Context(), positions[0].Command(), "executor")
		return err
	}

	c.run("pg_ctl", "stop", "-D", "primary")
	c.start("primary")
	running.start()
	t.Cleanup(running.kill)
	require.NoError(t, target.Submit(t.Context(), running.client.Load(), target.Sign(world.Root, world.Grants(1)), nil), "after a clean restart")
	c.kill("primary")
	c.start("primary")
	running.awaitHealth(http.StatusOK, "")
	require.NoError(t, world.Run(t.Context(), running.client.Load(), positions), "after a crash that the node has watched")

	c.run("pg_basebackup", "--no-sync", "-c", "fast", "-d", c.url("primary"), "-D", "backup")
	require.NoError(t, claim(running))
	running.kill()
	c.kill("primary")
	c.address["backup"] = c.address["primary"]
	c.start("backup")
	down.start()
	t.Cleanup(down.kill)
	require.Error(t, claim(down))
	down.awaitHealth(http.StatusServiceUnavailable, "waits for its operator")

	tacctl(t, "restore", "--store", down.dir, "--archive", running.archive())
	tacctl(t, "release", "--store", down.dir)
	refusal, _ := errors.AsType[*dispatch.Refusal](claim(down))
	require.NotNil(t, refusal)
	require.Equal(t, dispatch.Indeterminate, refusal.Code)
}
