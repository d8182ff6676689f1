package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// newMessages makes a store with a plan of one slot, and writes the files plan, request, receipt and payload.
func newMessages(t *testing.T) (plainStore, target.Position) {
	s := newStore(t, "a")
	positions := s.Compliant("e", 1, 0)
	request, receipt := s.Pair(positions[0])
	write(t, "plan", target.Sign(s.Root, s.Plan(positions)))
	write(t, "request", request)
	write(t, "receipt", "\r\n "+string(receipt)+"\r\n")
	write(t, "payload", positions[0].Payload)
	prints(t, "submit --store store plan", `{"outcome":"installed"}`)
	return s, positions[0]
}

// rejects requires status 1, the answer on standard output, and the same with the hint on standard error.
func rejects(t *testing.T, args string, reason wire.Reason, hint string) {
	t.Helper()
	got := invoke(t, "submit --store store "+args)
	var answer wire.Answer
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &answer), got.stderr)
	require.Equal(t, wire.Answer{Outcome: wire.Rejected, Reason: reason, Detail: answer.Detail}, answer)
	require.Equal(t, outcome{1, got.stdout, fmt.Sprintf("tacctl: %s: rejected (%s): %s%s\n", strings.Fields(args)[0], reason, answer.Detail, hint)}, got)
}

func TestSubmitPrintsTheOutcome(t *testing.T) {
	newMessages(t)
	prints(t, "submit --store store request --payload payload", `{"outcome":"admitted"}`)
	prints(t, "submit --store store receipt --payload payload", `{"outcome":"accepted"}`)
	prints(t, "submit --store store receipt --payload payload", `{"outcome":"duplicate"}`)
	noticesLostOutput(t, "submit --store store plan")
	noticesLostOutput(t, "submit --store store payload")
}

func TestSubmitFailsOnAConflict(t *testing.T) {
	s, p := newMessages(t)
	output(t, "submit --store store request --payload payload")
	output(t, "submit --store store receipt --payload payload")
	p.Observation.Compliant = false
	write(t, "other", target.Sign(s.Observer, s.Receipt(p)))
	require.Equal(t, outcome{1, joined(`{"outcome":"conflicting_duplicate"}`), joined("tacctl: other: conflicting_duplicate")},
		invoke(t, "submit --store store other --payload payload"))
}

func TestSubmitNamesTheUsualSlipBehindARejection(t *testing.T) {
	s, p := newMessages(t)
	write(t, "body", wire.Encode(s.Request(p)))
	write(t, "spaced", strings.Replace(read(t, "request"), ",", ", ", 1))
	write(t, "longer", string(p.Payload)+"\n")
	rejects(t, "body --payload payload", wire.Malformed, "; `tacctl sign` makes an envelope of a body")
	rejects(t, "spaced", wire.Malformed, "")
	write(t, "joined", read(t, "request")+"\n"+string(p.Payload))
	write(t, "twice", read(t, "plan")+"\n"+read(t, "plan"))
	rejects(t, "joined", wire.Malformed, "")
	rejects(t, "twice", wire.Malformed, "")
	rejects(t, "request", wire.PayloadMismatch, "; no --payload was given")
	rejects(t, "request --payload longer", wire.PayloadMismatch, "")
	rejects(t, "receipt --payload payload", wire.NoRequest, "")
}

func TestSubmitLeavesALargeEnvelopeForTheStoreToReject(t *testing.T) {
	newStore(t, "a")
	writeZeros(t, "large", 17<<20)
	rejects(t, "large", wire.TooLarge, "")
}

func TestSubmitLeavesALargePayloadForTheStoreToReject(t *testing.T) {
	newMessages(t)
	writeZeros(t, "large", 17<<20)
	rejects(t, "request --payload large", wire.TooLarge, "")
}

func TestSubmitRefusesWrongFilesBeforeItOpensTheStore(t *testing.T) {
	enter(t)
	write(t, "request", `{"request":{}}`)
	refuses(t, 2, "submit --store store absent", "open absent")
	refuses(t, 2, "submit --store store request --payload absent", "open absent")
	write(t, "empty", "")
	for _, kind := range []string{"grants", "plan", "series", "binding", "approval"} {
		write(t, kind, `{"`+kind+`":{}}`)
		for _, payload := range []string{"request", "empty"} {
			refuses(t, 2, "submit --store store "+kind+" --payload "+payload, "only a request or a receipt has a payload")
		}
	}
}

func TestSubmitTakesAPayloadByteForByteAndNeedsNoEmptyOne(t *testing.T) {
	s := newStore(t, "a")
	positions := s.Compliant("e", 2, 0)
	positions[0].Payload, positions[1].Payload = []byte(" \x00\r\n"), nil
	write(t, "plan", target.Sign(s.Root, s.Plan(positions)))
	write(t, "payload", positions[0].Payload)
	output(t, "submit --store store plan")
	for i, flags := range []string{" --payload payload", ""} {
		request, _ := s.Pair(positions[i])
		write(t, "request", string(request)+strings.Repeat(" \n", 100_000))
		input, err := os.Open(piped(t, "not the payload"))
		require.NoError(t, err)
		got := invokeWith(t.Context(), "submit --store store request"+flags, input, new(stream))
		require.NoError(t, input.Close())
		require.Equal(t, outcome{stdout: joined(`{"outcome":"admitted"}`)}, got)
	}
}

func TestSubmitTakesEveryKindTwice(t *testing.T) {
	s, p := newMessages(t)
	write(t, "grants", target.Sign(s.Root, s.Grants(2)))
	write(t, "series", target.Sign(s.Root, s.Series("s", 4)))
	write(t, "binding", target.Sign(s.Ingress, s.Binding("s", 0, s.Compliant("s#0", 1, 0)[0])))
	for _, args := range []string{"grants", "series", "binding", "request --payload payload", "receipt --payload payload"} {
		require.NotContains(t, output(t, "submit --store store "+args), "duplicate")
		prints(t, "submit --store store "+args, `{"outcome":"duplicate"}`)
	}
	write(t, "approval", target.Sign(s.Agents["a"], s.Approval(p, wire.Deny)))
	write(t, "older", target.Sign(s.Root, s.Grants(1)))
	write(t, "checkpoint", output(t, "checkpoint --store store"))
	write(t, "empty", "\n")
	for _, name := range []string{"approval", "older", "checkpoint", "empty"} {
		got := invoke(t, "submit --store store "+name)
		got.failed(t, 1, name+": rejected")
		require.Contains(t, got.stdout, `"outcome":"rejected"`)
	}
}

func TestSubmitAndSignTakeAPayloadOfTheLargestSizeAndNoByteMore(t *testing.T) {
	s := newStore(t, "a")
	positions := s.Compliant("e", 1, 0)
	positions[0].Payload = make([]byte, wire.MaxPayload)
	request := s.Request(positions[0])
	require.NoError(t, s.Agents["a"].WriteFiles("agent"))
	write(t, "body", wholeBody(t, request))
	writeZeros(t, "largest", wire.MaxPayload)
	writeZeros(t, "larger", wire.MaxPayload+1)
	write(t, "request", output(t, "sign request --key agent.key --payload largest body"))
	rejects(t, "request --payload larger", wire.TooLarge, "")
	require.NotContains(t, invoke(t, "submit --store store request --payload largest").stdout, wire.TooLarge)
}
