package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// Start starts a server in a process group of its own. The caller stops it, and then closes it.
func Start(argv []string, stderr io.Writer) (*Server, error) {
	// StdoutPipe would be closed when the process ends, and its last lines would be lost.
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdout, command.Stderr = childOut, stderr
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, grace
	in, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the server: %w", err), out.Close())
	}
	return attach(group{command}, in, out), nil
}

// group is a command that has started, with the processes that it has started in turn.
type group struct{ command *exec.Cmd }

func (g group) wait() string {
	_ = g.command.Wait() // ProcessState says how it ended.
	return g.command.ProcessState.String()
}

func (g group) signal(signal syscall.Signal) {
	_ = syscall.Kill(-g.command.Process.Pid, signal) // The group may be gone.
}
