package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tac/tac/impl/mcp"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

// addGateway declares --store for a command about a gateway, which finds the user's only supervised store by itself.
func (f *storeFlags) addGateway(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.dir, "store", "", "the gateway's folder, `DIR` (default: your only supervised store)")
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.findGateway() }
}

func (f *storeFlags) findGateway() error {
	if f.dir != "" {
		return nil
	}
	stores, err := mcp.Stores()
	entries, _ := os.ReadDir(stores) // Without that folder, there is no store.
	var found []string
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, filepath.Join(stores, entry.Name()))
		}
	}
	if len(found) != 1 {
		return errors.Join(err, fmt.Errorf("%s has %d stores, so name one with --store\n%s", stores, len(found), strings.Join(found, "\n")))
	}
	f.dir = found[0]
	return nil
}

// confirm asks first, if there is a terminal to ask at.
func confirm(cmd *cobra.Command, question string) error {
	if in, ok := cmd.InOrStdin().(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return nil
	}
	cmd.PrintErrf("%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // No answer is no.
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return exit.Fail(errors.New("nothing was signed"))
}

// optionalKey returns nil for no file.
func optionalKey(file string) (*wire.PrivateKey, error) {
	if file == "" {
		return nil, nil
	}
	return wire.ReadPrivateKey(file)
}
