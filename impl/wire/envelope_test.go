package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// samples returns one envelope of each kind.
func samples() (*target.World, map[wire.Kind]string) {
	w := target.NewWorld(wire.Ed25519, "a", "b")
	positions := w.Compliant(`R&D <"blue">\1`, 2, 3)
	plan := w.Plan(positions)
	plan.Controller = wire.Controller{Rule: "team", PriorWeight: "3/2", Beta: []string{"0", "0", "1/2", "3/4"}, Window: new(7)}
	envelopes := map[wire.Kind]string{}
	for _, body := range []wire.Signable{
		w.Request(positions[0]), w.Receipt(positions[0]), w.Grants(1), plan, w.Series("s", 64), w.Binding("s", 0, positions[0]),
		&wire.Checkpoint{Audience: "c", Head: target.Policy, RootDigest: target.Policy},
	} {
		envelopes[body.Kind()] = string(target.Sign(w.Root, body))
	}
	return w, envelopes
}

func TestEachFaultIsRefusedAndNamed(t *testing.T) {
	_, envelopes := samples()
	for _, c := range []struct {
		kind            wire.Kind
		old, with, want string
	}{
		{wire.KindRequest, `{"request":`, `{ "request":`, "starts with"},
		{wire.KindRequest, `{"request":`, `{"closure":`, "starts with"},
		{wire.KindRequest, `"agent":"a",`, `"agent": "a",`, "not canonical"},
		{wire.KindRequest, `"agent":"a","algorithm":"Ed25519"`, `"algorithm":"Ed25519","agent":"a"`, "not canonical"},
		{wire.KindRequest, `R&D`, `R\u0026D`, "not canonical"},
		{wire.KindRequest, `"key_epoch":0`, `"key_epoch":-0`, "not canonical"},
		{wire.KindRequest, `"agent":"a",`, ``, "request.agent: is missing"},
		{wire.KindRequest, `"agent":"a",`, `"agent":"a","agent":"a",`, "request.agent: is given twice"},
		{wire.KindRequest, `"agent"`, `"Agent"`, "request.Agent: no such field"},
		{wire.KindRequest, `"agent":"a"`, `"agent":null`, "request.agent: expected a string"},
		{wire.KindRequest, `"agent":"a"`, `"agent":""`, "request.agent: has 0 characters"},
		{wire.KindRequest, `"agent":"a"`, `"agent":"` + strings.Repeat("a", 257) + `"`, "request.agent: has 257 characters"},
		{wire.KindRequest, `"agent":"a"`, `"agent":"é"`, "request.agent: may hold only printable"},
		{wire.KindRequest, `"key_epoch":0`, `"key_epoch":64`, "request.key_epoch: expected a whole number from 0 to 63"},
		{wire.KindRequest, `"key_epoch":0`, `"key_epoch":0.0`, "request.key_epoch"},
		{wire.KindRequest, `"key_epoch":0`, `"key_epoch":0~`, `request: expected a comma or a closing bracket, found "~`},
		{wire.KindRequest, `"key_epoch":0`, `"key_epoch"0`, "request: expected a colon"},
		{wire.KindRequest, `},"signature"`, `,"signature"`, "request: expected a comma or a closing bracket, but the text ends"},
		{wire.KindRequest, `"agent":"a",`, `"agent","agent":"a",`, "request: expected a colon"},
		{wire.KindSeries, `Ed25519`, `ML-DSA-44`, "series.ingress_key: has 64 hex digits"},
		{wire.KindRequest, `Ed25519`, `RSA`, "request.algorithm"},
		{wire.KindRequest, `TAC-Request-v1`, `TAC-Evidence-v1`, "request.schema"},
		{wire.KindRequest, `:0:a"`, `:1:a"`, "request.event_id"},
		{wire.KindRequest, string(target.Policy), strings.ToUpper(string(target.Policy)), "request.policy_digest: must be lower-case hex"},
		{wire.KindRequest, `"signature":"`, `"signature":"AA`, "ends with"},
		{wire.KindRequest, `"signature":"`, `"signature":"a`, "ends with"},
		{wire.KindRequest, `,"signature":"`, `,"x":1,"signature":"`, "text follows"},
		{wire.KindRequest, `"signature":"`, `"signature":"` + strings.Repeat("a", 20000), "too_large"},
		{wire.KindReceipt, `"compliant":true`, `"compliant":1`, "receipt.observation.compliant: expected true or false"},
		{wire.KindGrants, `"key_id":"observer"`, `"key_id":"a"`, `grants.observers[0].key_id: "a" is listed twice`},
		{wire.KindGrants, `Ed25519`, `ML-DSA-44`, "grants.agents[0].public_key: has 64 hex digits"},
		{wire.KindGrants, `"version":1`, `"version":9007199254740992`, "grants.version"},
		{wire.KindPlan, `"roles":["a","b"]`, `"roles":["a","a"]`, `plan.roles: "a" is listed twice`},
		{wire.KindPlan, `"roles":["a","b"]`, `"roles":["a"]`, "plan.visits[0]: names a role"},
		{wire.KindPlan, `"roles":["a","b"]`, `"roles":["a","c"]`, "plan.visits[0].c: is missing"},
		{wire.KindPlan, `"roles":["a","b"]`, `"roles":["a","b:"]`, `plan.roles[1]: may not hold ":"`},
		{wire.KindRequest, `TAC-Request-v1`, `TAC-Request-v10`, "request.schema"},
		{wire.KindRequest, `TAC-Request-v1`, `TAC-Request-v`, "request.schema"},
		{wire.KindGrants, `TAC-Grants-v1`, `tac-grants-v1`, "grants.schema"},
		{wire.KindRequest, `:0:a"`, `:0:a2"`, "request.event_id"},
		{wire.KindRequest, `:0:a"`, `:00:a"`, "request.event_id"},
		{wire.KindReceipt, `:0:a"`, `:0:A"`, "receipt.event_id"},
		{wire.KindReceipt, `:0:a"`, `:0:"`, "receipt.event_id"},
		{wire.KindReceipt, `"event_id":"`, `"event_id":"x`, "receipt.event_id"},
		{wire.KindRequest, `Ed25519`, `ed25519`, "request.algorithm"},
		{wire.KindRequest, `Ed25519`, `Ed25519 `, "request.algorithm"},
		{wire.KindRequest, `Ed25519`, `Ed`, "request.algorithm"},
		{wire.KindPlan, `"window":7`, `"window":null`, "plan.controller.window: expected"},
		{wire.KindPlan, `"prior_weight":"3/2"`, `"prior_weight":null`, "plan.controller.prior_weight: expected"},
		{wire.KindPlan, `"subject"`, `"shadow":null,"subject"`, "plan.shadow: expected"},
		{wire.KindGrants, `"audience"`, `"approvers":null,"audience"`, "grants.approvers: expected"},
		{wire.KindRequest, `"agent":"a"`, `"agent":"\x41"`, "request.agent: is no valid string"},
		{wire.KindRequest, `"agent":"a"`, `"agent":"\/"`, "not canonical"},
		{wire.KindPlan, `"agent":"b",`, ``, "plan.visits[0].b: with admission"},
	} {
		changed := strings.Replace(envelopes[c.kind], c.old, c.with, 1)
		_, err := wire.Parse([]byte(changed))
		if _, ok := errors.AsType[*wire.Rejection](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s for %.40s: want %q, got %v", c.with, c.old, c.want, err)
		}
	}
}

func TestADigestHoldsOnlyLowerCaseHexDigits(t *testing.T) {
	_, envelopes := samples()
	for c := range 256 {
		digest := string([]byte{byte(c)}) + string(target.Policy[1:])
		_, err := wire.Parse([]byte(strings.Replace(envelopes[wire.KindRequest], string(target.Policy), digest, 1)))
		if isDigit := '0' <= c && c <= '9' || 'a' <= c && c <= 'f'; (err == nil) != isDigit {
			t.Errorf("with the byte %#x: %v", c, err)
		}
	}
}

func TestASignatureOfOneByteIsStillFramed(t *testing.T) {
	if got := string(wire.Frame(nil, wire.KindRequest, []byte("{}"), []byte{7})); got != `{"request":{},"signature":"07"}` {
		t.Errorf("got %s", got)
	}
}

func TestEnvelopesVerifyFitTheirSchemaAndDecodeFromAnyLayout(t *testing.T) {
	w, envelopes := samples()
	for kind, envelope := range envelopes {
		message, err := wire.Parse([]byte(envelope))
		require.NoError(t, err)
		if !message.Verify(w.Root.Public()) || message.Verify(w.Observer.Public()) {
			t.Errorf("%s verifies wrongly", kind)
		}

		schema, err := jsonschema.NewCompiler().Compile("../../spec/schemas/" + string(kind) + ".schema.json")
		require.NoError(t, err)
		for text, valid := range map[string]bool{envelope: true, strings.Replace(envelope, `"audience":"`, `"audience":"é`, 1): false} {
			instance, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			require.NoError(t, err)
			if err := schema.Validate(instance); (err == nil) != valid {
				t.Errorf("%s against its schema: want valid %t, got %v", kind, valid, err)
			}
		}

		ordinary, err := json.MarshalIndent(message.Body, "\r", "\t")
		require.NoError(t, err)
		body, err := wire.Decode(kind, ordinary)
		require.NoError(t, err)
		if !bytes.Equal(wire.Encode(body), message.Canonical()) {
			t.Errorf("%s changed on its way through ordinary JSON", kind)
		}
	}
}

func TestSignRefusesWhatParseWouldAndLeavesItsArgumentAlone(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	request := w.Request(w.Compliant("e", 1, 0)[0])
	target.Sign(w.Root, request)
	if request.EventID != "" {
		t.Error("Sign changed its argument")
	}
	request.Schema = wire.KindRequest.Prefix()
	before := *request
	target.Sign(w.Root, request)
	require.Equal(t, before, *request)
	request.Operation = "a\nb"
	if _, err := wire.Sign(w.Root, request); err == nil || !strings.Contains(err.Error(), "request.operation") {
		t.Errorf("got %v", err)
	}
}

func TestNothingMayStandAroundAnEnvelopeOrAnEvent(t *testing.T) {
	w, envelopes := samples()
	const event = `{"closure":{"episode":"e"}}`
	for _, extra := range []string{"\xef\xbb\xbf", " ", "\t", "\r", "\n", "\r\n", "\x00", "}"} {
		for _, envelope := range envelopes {
			for _, text := range []string{extra + envelope, envelope + extra} {
				_, err := wire.Parse([]byte(text))
				require.Error(t, err, "%q", extra)
				require.False(t, wire.Verify([]byte(text), w.Root.Public()), "%q", extra)
			}
		}
		for _, at := range []int{0, 1, 11, 12, 22, 25, 26, 27} {
			_, err := wire.Record{Data: []byte(event[:at] + extra + event[at:])}.Parse()
			require.Error(t, err, "%q at %d", extra, at)
		}
	}
	for c := range byte(128) {
		_, err := wire.Decode(wire.KindClosure, append([]byte(`{"episode":"e"}`), c))
		require.Equal(t, strings.IndexByte(" \t\r\n", c) >= 0, err == nil, "with the byte %#x", c)
	}
}

func TestAMessageSharesNoMemoryWithTheBytesItWasReadFrom(t *testing.T) {
	w, envelopes := samples()
	for kind, envelope := range envelopes {
		buffer := []byte(envelope)
		message, err := wire.Parse(buffer)
		require.NoError(t, err)
		clear(buffer)
		require.Equal(t, envelope, string(wire.Frame(nil, kind, wire.Encode(message.Body), message.Signature)))
		require.True(t, message.Verify(w.Root.Public()))
	}
}

func TestARoleMayBeCalledAfterAPartOfTheEnvelope(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "access", "plan", "signature")
	envelope := target.Sign(w.Root, w.Plan(w.Compliant("e", 1, 0)))
	_, err := wire.Parse(envelope)
	require.NoError(t, err)
	require.True(t, wire.Verify(envelope, w.Root.Public()))
}

func TestVerifyDoesNotReadTheBody(t *testing.T) {
	key := target.NewKey(wire.Ed25519)
	require.True(t, wire.Verify(target.SignAnyway(key, wire.KindGrants, wire.KindGrants.Prefix(), []byte("no body")), key.Public()))
}

func TestFrameAppendsWhateverRoomIsLeft(t *testing.T) {
	for room := range 100 {
		dst := append(make([]byte, 0, room), "before"...)
		require.Equal(t, `before{"request":{},"signature":"07"}`, string(wire.Frame(dst, wire.KindRequest, []byte("{}"), []byte{7})))
	}
}

func TestOnlyFourOutcomesMeanThatAMessageIsHeld(t *testing.T) {
	for outcome, want := range map[wire.Outcome]bool{
		wire.Installed: true, wire.Admitted: true, wire.Accepted: true, wire.Duplicate: true,
		wire.ConflictingDuplicate: false, wire.Rejected: false, "": false, "unheard of": false,
	} {
		require.Equal(t, want, wire.Answer{Outcome: outcome}.Held(), outcome)
	}
}

// fuzzParse checks that whatever parses is valid JSON, has one encoding, and means to
// encoding/json what it means to us.
func fuzzParse(f *testing.F, kinds ...wire.Kind) {
	_, envelopes := samples()
	for _, kind := range kinds {
		f.Add([]byte(envelopes[kind]))
		f.Add([]byte(envelopes[kind][:len(envelopes[kind])/2]))
	}
	f.Fuzz(func(t *testing.T, envelope []byte) {
		message, err := wire.Parse(envelope)
		if _, rejected := errors.AsType[*wire.Rejection](err); rejected {
			return
		}
		require.NoError(t, err)
		kind := message.Body.Kind()
		if again := wire.Frame(nil, kind, wire.Encode(message.Body), message.Signature); !bytes.Equal(again, envelope) || !json.Valid(envelope) {
			t.Fatalf("accepted bytes that are not the canonical %s", again)
		}
		require.NoError(t, json.Unmarshal(message.Canonical(), message.Body))
		if !bytes.Equal(wire.Encode(message.Body), message.Canonical()) {
			t.Fatal("encoding/json reads other values")
		}
	})
}

func FuzzEnvelope(f *testing.F) {
	fuzzParse(f, wire.KindRequest, wire.KindReceipt, wire.KindBinding, wire.KindCheckpoint)
}

func FuzzProvisioning(f *testing.F) { fuzzParse(f, wire.KindGrants, wire.KindPlan, wire.KindSeries) }
