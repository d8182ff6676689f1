package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tac/tac"
	"github.com/tac/tac/internal/source"
	"github.com/tac/tac/mutants"
)

// environment is what every subcommand shares. A subcommand returns exit.Fail(err) for a failed
// check, and a plain error for wrong use or unreadable input.
type environment struct {
	stdout, stderr io.Writer
	json           bool

	tree   source.Tree
	builds *mutants.Builder

	mu      sync.Mutex
	spinner *progressbar.ProgressBar
}

// source says which source is verified and returns it. It refuses inside a checkout that differs
// from this program's own source.
func (e *environment) source() (source.Tree, error) {
	if e.tree.Root != "" {
		return e.tree, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return source.Tree{}, err
	}
	if e.tree, err = source.Locate(tac.Source, dir); err != nil {
		return source.Tree{}, err
	}
	fmt.Fprintln(e.stderr, "verifying", e.tree)
	return e.tree, nil
}

// sourceUnchanged refuses a checkout that was edited after [environment.source], since stages read it as they go.
func (e *environment) sourceUnchanged() error {
	if !e.tree.Checkout {
		return nil
	}
	if _, err := source.Locate(tac.Source, e.tree.Root); err != nil {
		return fmt.Errorf("there is no verdict, since the source has changed during the run: %w", err)
	}
	return nil
}

// builder returns the builder of the source's programs and their mutants.
func (e *environment) builder() (*mutants.Builder, error) {
	tree, err := e.source()
	if err == nil && e.builds == nil {
		e.builds, err = mutants.NewBuilder(tree.Root)
	}
	return e.builds, err
}

// progress shows one line about work under way: on a spinner at a terminal, else as a log line.
// It is safe for concurrent use.
func (e *environment) progress(line string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if file, ok := e.stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		fmt.Fprintln(e.stderr, " ", line)
		return
	}
	if e.spinner == nil {
		e.spinner = progressbar.NewOptions(-1, progressbar.OptionSetWriter(e.stderr),
			progressbar.OptionSpinnerType(14), progressbar.OptionClearOnFinish())
	}
	e.spinner.Describe(fmt.Sprintf("%-66.66s", line))
}

func (e *environment) endProgress() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.spinner != nil {
		_ = e.spinner.Finish() // a terminal that is gone needs no clearing
		e.spinner = nil
	}
}

func (e *environment) close() {
	e.endProgress()
	err := e.tree.Release()
	if e.builds != nil {
		err = errors.Join(err, e.builds.Close())
	}
	if err != nil {
		fmt.Fprintln(e.stderr, "tacverify:", err)
	}
}

// show prints a command's result: as JSON under --json, else through text.
func show[T any](e *environment, result T, text func(io.Writer)) error {
	e.endProgress()
	if !e.json {
		text(e.stdout)
		return nil
	}
	encoder := json.NewEncoder(e.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
