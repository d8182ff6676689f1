package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/exit"
)

func init() { commands = append(commands, submitCommand) }

func submitCommand() *cobra.Command {
	var store storeFlags
	var payloadFile string
	cmd := &cobra.Command{
		Use:     "submit --store DIR ENVELOPE [--payload FILE]",
		Short:   "Submit a signed message, and print its outcome",
		Long:    "Submit a signed message, and print its outcome as JSON. A request or a receipt needs its payload, unless that is empty.",
		Example: "  tacctl submit --store store grants.signed\n  tacctl submit --store store request.signed --payload call.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			envelope, err := readEnvelope(args[0])
			if err != nil {
				return err
			}
			var payload []byte
			if payloadFile != "" {
				if kind := wire.KindOf(envelope); kind != "" && kind != wire.KindRequest && kind != wire.KindReceipt {
					return errors.New("only a request or a receipt has a payload")
				}
				if payload, err = readUpTo(payloadFile, wire.MaxPayload); err != nil {
					return err
				}
			}
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				answer, err := s.Submit(cmd.Context(), envelope, payload)
				if err != nil {
					return err
				}
				if err := printJSON(cmd, answer); err != nil || answer.Held() {
					return err
				}
				return exit.Fail(fmt.Errorf("%s: %s%s", args[0], answer, hint(answer, envelope, payloadFile)))
			})
		},
	}
	store.add(cmd)
	cmd.Flags().StringVar(&payloadFile, "payload", "", "the payload, in `FILE`")
	return cmd
}

// hint names the usual slip behind a rejection.
func hint(answer wire.Answer, envelope []byte, payloadFile string) string {
	switch {
	case answer.Reason == wire.Malformed && wire.KindOf(envelope) == "":
		return "; `tacctl sign` makes an envelope of a body"
	case answer.Reason == wire.PayloadMismatch && payloadFile == "":
		return "; no --payload was given"
	}
	return ""
}
