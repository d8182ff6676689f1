package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// signer has the key k.key, and in the folder "in" the files that a body can name.
type signer struct {
	*target.World
	t *testing.T
	p target.Position
}

func newSigner(t *testing.T) signer {
	enter(t)
	w := target.NamedWorld(wire.Ed25519, "a")
	s := signer{w, t, w.Compliant("R&D <1>", 2, 1)[1]}
	write(t, "in/payload", s.p.Payload)
	write(t, "in/policy", "policy")
	require.NoError(t, w.Root.WriteFiles("k"))
	return s
}

// writeBody writes in/body.json as a person would, without the fields that sign fills in. The edits are pairs of old and new text.
func (s signer) writeBody(body wire.Signable, edits ...string) {
	var fields map[string]json.RawMessage
	require.NoError(s.t, json.Unmarshal(wire.Encode(body), &fields))
	for _, derived := range []string{"schema", "event_id", "payload_binding", "algorithm"} {
		delete(fields, derived)
	}
	compact, err := json.Marshal(fields)
	text := string(compact)
	require.NoError(s.t, err)
	for i := 0; i < len(edits); i += 2 {
		require.Contains(s.t, text, edits[i])
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	write(s.t, "in/body.json", " \r\n"+strings.NewReplacer(`":`, `": `, `,"`, ",\r\n\t\"", "[", "[ ").Replace(text)+"\r\n")
}

// signs requires the very envelope that the library makes of the whole body.
func (s signer) signs(flags string, body wire.Signable, edits ...string) {
	s.t.Helper()
	s.writeBody(body, edits...)
	prints(s.t, fmt.Sprint("sign ", body.Kind(), " --key k.key in/body.json ", flags), string(target.Sign(s.Root, body)))
}

func (s signer) refuses(flags string, body wire.Signable, cause string, edits ...string) {
	s.t.Helper()
	s.writeBody(body, edits...)
	refuses(s.t, 2, fmt.Sprint("sign ", body.Kind(), " --key k.key in/body.json ", flags), "tacctl: in/body.json: ", cause)
}

func member[T ~string](name string, value T) string { return fmt.Sprintf("%q:%q", name, value) }

func (s signer) payloadDigest() string { return member("payload_digest", wire.Sum(s.p.Payload)) }

func (s signer) plan() *wire.Plan { return s.Plan(s.Compliant("e", 2, 1)) }

func TestSignFillsInWhatFollowsFromTheKindAndTheKey(t *testing.T) {
	s := newSigner(t)
	for _, body := range []wire.Signable{
		s.Grants(1), s.plan(), s.Series("s", 4), s.Binding("s", 0, s.p), s.Request(s.p), s.Receipt(s.p), s.Approval(s.p, wire.Deny),
	} {
		s.signs("", body)
	}
	noticesLostOutput(t, "sign approval --key k.key in/body.json")
}

func TestSignTakesADerivedFieldOnlyIfItIsRight(t *testing.T) {
	s := newSigner(t)
	const role = `"role":"a"`
	s.signs("", s.Receipt(s.p), role, role+`,"schema":"TAC-Evidence-v1","algorithm":"Ed25519","payload_binding":"sha384","event_id":"R&D <1>:1:a"`)
	for field, cause := range map[string]string{
		`"schema":"TAC-Request-v1"`:  `receipt.schema: is not "TAC-Evidence-v1"`,
		`"algorithm":"ML-DSA-44"`:    `receipt.algorithm: is not "Ed25519"`,
		`"algorithm":null`:           `receipt.algorithm: is not "Ed25519"`,
		`"payload_binding":"SHA384"`: `receipt.payload_binding: is not "sha384"`,
		`"event_id":"R&D <1>:0:a"`:   `receipt.event_id: must be "R&D <1>:1:a"`,
	} {
		s.refuses("", s.Receipt(s.p), cause, role, role+","+field)
	}
}

func TestSignReadsDigestsFromFilesBesideTheBody(t *testing.T) {
	s := newSigner(t)
	files := []string{s.payloadDigest(), `"payload_file":"payload"`, member("policy_digest", target.Policy), `"policy_file":"policy"`}
	s.signs("", s.Request(s.p), files...)
	s.signs("", s.plan(), files...)
	absolute, err := filepath.Abs("in/payload")
	require.NoError(t, err)
	s.signs("", s.Receipt(s.p), s.payloadDigest(), member("payload_file", absolute))
}

func TestSignReadsKeysFromFilesBesideTheBody(t *testing.T) {
	s := newSigner(t)
	require.NoError(t, errors.Join(s.Observer.WriteFiles("in/observer"), s.Ingress.WriteFiles("in/ingress")))
	key := member("public_key", s.Observer.Public().Hex())
	s.signs("", s.Grants(1), key, `"public_key_file":"observer.pub"`, `"observers":[{"algorithm":"Ed25519",`, `"observers":[{`)
	s.signs("", s.Series("s", 4), `"ingress_algorithm":"Ed25519",`+member("ingress_key", s.Ingress.Public().Hex()), `"ingress_key_file":"ingress.pub"`)
	s.refuses("", s.Grants(1), "grants.observers[0].public_key_file: open in/absent.pub", key, `"public_key_file":"absent.pub"`)
	s.refuses("", s.Grants(1), "grants.observers[0].public_key: is not", key, key+`,"public_key_file":"ingress.pub"`)
}

func TestSignTakesThePayloadFromItsFlag(t *testing.T) {
	s := newSigner(t)
	s.signs("--payload in/payload", s.Request(s.p), s.payloadDigest()+",", "")
	s.signs("--payload in/payload", s.Request(s.p))
	s.refuses("", s.Request(s.p), "request.payload_digest: is missing", s.payloadDigest()+",", "")
	s.refuses("--payload in/policy", s.Request(s.p), "request.payload_digest: is not")
	s.refuses("--payload in/policy", s.Request(s.p), "request.payload_digest: is not", s.payloadDigest(), `"payload_file":"payload"`)
	s.refuses("--payload payload", s.Request(s.p), "open payload")
	s.refuses("--payload in/payload", s.Grants(1), "grants.payload_digest: no such field")
}

func TestSignNamesTheFieldAtFault(t *testing.T) {
	s := newSigner(t)
	const role, visit = `"role":"a"`, `"visit":1`
	s.refuses("", s.Request(s.p), "request.role: is missing", role+",", "")
	s.refuses("", s.Request(s.p), "request.role: may hold only printable ASCII", role, `"role":"é"`)
	s.refuses("", s.Request(s.p), "request.role: has 300 characters", role, member("role", strings.Repeat("r", 300)))
	s.refuses("", s.Request(s.p), "request.visit: expected a whole number", visit, `"visit":"1"`)
	s.refuses("", s.Request(s.p), "request.Visit: no such field", visit, `"Visit":1`)
	s.refuses("", s.Request(s.p), `request: the key "visit" is given twice`, visit, visit+","+visit)
	s.refuses("", s.Request(s.p), "request.payload_file: no such field", s.payloadDigest(), `"payload_file":""`)
	s.refuses("", s.plan(), "plan.visits[1].b.payload_file: open in/absent", "}}]", `},"b":{"payload_file":"absent"}}]`)
	s.refuses("", s.plan(), `plan.visits[0].a: the key "agent" is given twice`, `"agent":"a"`, `"agent":"a","agent":"a"`)
}

func TestSignReadsNoFileFromDeeperThanAProposal(t *testing.T) {
	s := newSigner(t)
	s.refuses("", s.plan(), "plan.visits[0].a.agent: expected a string", `"agent":"a"`, `"agent":{"payload_file":"absent"}`)
	s.refuses("", s.plan(), "plan.roles[0]: expected a string", `"roles":["a"]`, `"roles":[[[{"payload_file":"absent"}]]]`)
}

func TestSignRefusesAControllerThatNoStoreCouldRun(t *testing.T) {
	s := newSigner(t)
	const rule = `"rule":"tac"`
	for _, body := range []wire.Signable{s.plan(), s.Series("s", 4)} {
		s.refuses("", body, "beta", rule, rule+`,"beta":["0","1/2","1/4","3/4"]`)
	}
}

func TestSignRefusesWhatIsNoBody(t *testing.T) {
	s := newSigner(t)
	for text, cause := range map[string]string{
		"{\n\"version\": 1,\n}": "line 3: invalid character '}'", "\ufeff{}": "no byte order mark", "": "line 1: ", "{} {}": "line 1: ",
		"[]": "grants: it is no JSON object", string(target.Sign(s.Root, s.Grants(1))): "it is an envelope, signed already",
	} {
		write(t, "body", text)
		refuses(t, 2, "sign grants --key k.key body", "tacctl: body: ", cause)
	}
	refuses(t, 2, "sign grants --key k.key absent", "open absent")
	refuses(t, 2, "sign grants --key k.pub body", `"PRIVATE KEY" is needed`)
}

func TestSignRefusesOtherKinds(t *testing.T) {
	enter(t)
	for _, kind := range []string{"checkpoint", "seal", "closure", "Plan", "grant"} {
		refuses(t, 2, "sign "+kind+" --key k.key body", `"`+kind+`" is not one of grants, plan, series, binding, request, receipt, approval`)
	}
}

func TestSignBoundsTheBody(t *testing.T) {
	newSigner(t)
	writeZeros(t, "large", 32<<20+1)
	refuses(t, 2, "sign plan --key k.key large", "large is over the limit of 33554432 bytes")
}

func TestSignBoundsThePayload(t *testing.T) {
	s := newSigner(t)
	writeZeros(t, "large", 16<<20+1)
	s.refuses("--payload large", s.Request(s.p), "large is over the limit of 16777216 bytes")
}

func TestSignDigestsEveryByteOfAFile(t *testing.T) {
	s := newSigner(t)
	for _, content := range []string{"", " text\r\n", "\ufeff{ }\x00"} {
		write(t, "in/file", content)
		request := s.Request(s.p)
		request.PayloadDigest, request.PolicyDigest = wire.Sum([]byte(content)), wire.Sum([]byte(content))
		payload, policy := member("payload_digest", request.PayloadDigest), member("policy_digest", request.PolicyDigest)
		s.signs("", request, payload, `"payload_file":"file"`, policy, `"policy_file":"../in/file"`)
		s.signs("--payload in/file", request, payload+",", "")
	}
}

func TestSignReadsEachGrantsOwnKeyWithItsAlgorithm(t *testing.T) {
	s := newSigner(t)
	grants, edits := s.Grants(1), []string{}
	grants.Approvers = nil
	for i, algorithm := range []wire.Algorithm{wire.Ed25519, wire.MLDSA44, wire.Ed25519} {
		name := fmt.Sprint("approver", i)
		key := target.NamedKey(algorithm, name)
		require.NoError(t, key.WriteFiles("in/"+name))
		grants.Approvers = append(grants.Approvers, wire.ApproverGrant{
			Approver: name, KeyID: name, Algorithm: algorithm, PublicKey: key.Public().Hex(), Enabled: true,
			Subjects: []string{target.Subject}, Roles: s.Roles, Audiences: []string{s.Audience},
		})
		edits = append(edits, member("public_key", key.Public().Hex()), member("public_key_file", name+".pub"))
	}
	s.signs("", grants, append(edits, `"algorithm":"ML-DSA-44",`, "")...)
}
