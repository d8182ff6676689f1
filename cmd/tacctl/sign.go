package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/wire"
)

func init() { commands = append(commands, signCommand) }

// signableKinds lists the kinds that sign takes. Checkpoints and seals are signed only by a store.
var signableKinds = []wire.Kind{wire.KindGrants, wire.KindPlan, wire.KindSeries, wire.KindBinding, wire.KindRequest, wire.KindReceipt, wire.KindApproval}

func signCommand() *cobra.Command {
	var keyFile, payloadFile string
	cmd := &cobra.Command{
		Use:   "sign grants|plan|series|binding|request|receipt|approval --key NAME.key FILE",
		Short: "Sign a body given as ordinary JSON, and print its envelope",
		Long: `Sign a body given as ordinary JSON, and print its envelope.

schema, event_id, payload_binding and a message's algorithm are filled in. These fields name a file,
relative to FILE, and stand for the fields beside them:

  payload_file       payload_digest (also in a plan's proposals)
  policy_file        policy_digest
  public_key_file    public_key and algorithm, in a grant
  ingress_key_file   ingress_key and ingress_algorithm, in a series`,
		Example: "  tacctl sign grants --key root.key grants.json > grants.signed\n" +
			"  tacctl sign request --key agent.key --payload call.json request.json > request.signed",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			kind := wire.Kind(args[0])
			if !slices.Contains(signableKinds, kind) {
				return fmt.Errorf("%q is not one of grants, plan, series, binding, request, receipt, approval", kind)
			}
			key, err := wire.ReadPrivateKey(keyFile)
			if err != nil {
				return err
			}
			text, err := readWithin(args[1], 2*wire.KindPlan.Limit())
			if err != nil {
				return err
			}
			dir, _ := filepath.Split(args[1])
			envelope, err := signText(key, kind, text, deriver{dir, payloadFile})
			if err != nil {
				return fmt.Errorf("%s: %w", args[1], err)
			}
			return say(cmd, "%s", envelope)
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "the signer's private key, `NAME.key`")
	cmd.Flags().StringVar(&payloadFile, "payload", "", "take payload_digest from `FILE`")
	requireFlags(cmd, "key")
	return cmd
}

func signText(key *wire.PrivateKey, kind wire.Kind, text []byte, d deriver) ([]byte, error) {
	text, err := d.complete(kind, key.Algorithm(), text)
	if err != nil {
		return nil, err
	}
	body, err := wire.Decode(kind, text)
	switch body := body.(type) { // After an error, it is nil.
	case *wire.Plan:
		_, err = gate.New(body.Controller, body.Roles)
	case *wire.Series:
		_, err = gate.New(body.Controller, body.Roles)
	}
	if err != nil {
		return nil, err
	}
	return wire.Sign(key, body.(wire.Signable))
}
