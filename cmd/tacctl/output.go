package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// say prints one line on standard output. A command whose output is lost must not end with status 0.
func say(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), fmt.Sprintf(format, args...))
	return err
}

// lines is text that is put together first, and then printed with one check for an error.
type lines []string

func (l *lines) addf(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

// print writes the lines to standard output. Their tabs make columns.
func (l lines) print(cmd *cobra.Command) error {
	if len(l) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.Join(l, "\n")+"\n"); err != nil {
		return err
	}
	return table.Flush()
}

// printJSON prints value as one line of JSON.
func printJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// show prints a result as JSON, or else its text.
func show[T any](cmd *cobra.Command, asJSON bool, result T, text lines) error {
	if asJSON {
		return printJSON(cmd, result)
	}
	return text.print(cmd)
}
