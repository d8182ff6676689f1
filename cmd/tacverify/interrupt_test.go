package main

import (
	"bufio"
	"errors"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestASignalEndsACommandThatWaitsForItsInput(t *testing.T) {
	command := exec.Command("tacverify", "replay", "/dev/stdin")
	command.Dir = t.TempDir()
	input, inputErr := command.StdinPipe()
	log, logErr := command.StderrPipe()
	if err := errors.Join(inputErr, logErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer time.AfterFunc(2*time.Minute, func() { _ = command.Process.Kill() }).Stop() // This only keeps a failure from hanging.
	lines := bufio.NewScanner(log)
	lines.Scan() // It names its source, and then reads the corpus.
	if err := command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	lines.Scan()
	if err := command.Wait(); command.ProcessState.ExitCode() != 2 || lines.Text() != "tacverify: interrupted" {
		t.Errorf("it ends with %v, and says %q", err, lines.Text())
	}
}
