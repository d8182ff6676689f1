package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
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

// wholeBody is a body with every field that signing fills in.
func wholeBody(t *testing.T, body wire.Signable) []byte {
	message, err := wire.Parse(target.Sign(target.NamedKey(wire.Ed25519, "any"), body))
	require.NoError(t, err)
	return wire.Encode(message.Body)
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
	s.signs("", s.Grants(1), key, `"public_key\u005ffile":"observer.pub"`)
	for _, name := range []string{"observer", "observer.key"} {
		s.refuses("", s.Grants(1), "grants.observers[0].public_key_file: ", key, member("public_key_file", name))
	}
	s.refuses("", s.Grants(1), "grants.observers[0].algorithm: is not", key, `"public_key_file":"observer.pub"`, "Ed25519", "ML-DSA-44")
	s.refuses("", s.Grants(1), "grants.observers[0].public_key: is not", key, key+`,"public_key_file":"ingress.pub"`)
}

func TestSignTakesThePayloadFromItsFlag(t *testing.T) {
	s := newSigner(t)
	s.signs("--payload in/payload", s.Request(s.p), s.payloadDigest()+",", "")
	s.signs("--payload in/payload", s.Request(s.p))
	s.signs("--payload in/payload", s.Approval(s.p, wire.Deny), s.payloadDigest()+",", "")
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
	unadmitted := s.plan()
	unadmitted.Admission = false
	shadowPlan, shadowSeries := s.plan(), s.Series("s", 4)
	shadowPlan.Shadow, shadowSeries.Shadow = new(true), new(true)
	for _, body := range []wire.Signable{s.plan(), unadmitted, shadowPlan, s.Series("s", 4), shadowSeries} {
		s.refuses("", body, "beta", rule, rule+`,"beta":["0","1/2","1/4","3/4"]`)
		s.refuses("", body, "beta", rule, `"rule":"static","beta":["0","1/2","1/4","3/4"]`)
		s.refuses("", body, "window", rule, rule+`,"window":null`)
		s.refuses("", body, "$schema", rule, rule+`,"$schema":""`)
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
	for _, content := range []string{"", " text\r\n", "\ufeff{ }\x00", strings.Repeat("long", 1<<19)} {
		write(t, "in/file", content)
		request := s.Request(s.p)
		request.PayloadDigest, request.PolicyDigest = wire.Sum([]byte(content)), wire.Sum([]byte(content))
		payload, policy := member("payload_digest", request.PayloadDigest), member("policy_digest", request.PolicyDigest)
		s.signs("", request, payload, `"payload_file":"file"`, policy, `"policy_file":"../in/file"`)
		s.signs("", request, payload, `"payload_file":"file"`, policy, `"policy_file":"file"`)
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

func TestSignReadsEachProposalsOwnFile(t *testing.T) {
	s := newSigner(t)
	roles := []string{"a", "payload_file", "schema", "signature", "z.b"}
	positions := target.NamedWorld(wire.Ed25519, roles...).Compliant("e", 64, 0)
	names := []string{"f", "d/f", "e/f", "f.json", "f ", " f", "F2", "$HOME", "~/f", "f#1", "f,g", "%66", "*", "-", `d\f`, "é"}
	var edits []string
	for i := range positions {
		name := names[i%len(names)]
		positions[i].Payload = []byte(fmt.Sprintf("%02d", i%len(names)))
		if i < len(names) {
			write(t, "in/"+name, positions[i].Payload)
			write(t, name, "not beside the body")
			edits = append(edits, member("payload_digest", wire.Sum(positions[i].Payload)), member("payload_file", name))
		}
	}
	plan := target.NamedWorld(wire.Ed25519, roles...).Plan(positions)
	s.signs("", plan, edits...)
	for _, name := range []string{"f", "f#1", "é"} {
		require.NoError(t, os.Rename("in/"+name, "aside"))
		s.refuses("", plan, "payload_file: open in/"+name, edits...)
		require.NoError(t, os.Rename("aside", "in/"+name))
	}
}

func TestSignChangesNoTextAndNoNumber(t *testing.T) {
	s := newSigner(t)
	for _, text := range []string{"${HOME}", "100%s", "a // b /* c */", `back\slash"`, "a  b", "payload_file", "x,}", "a:1:b", "signature"} {
		p := s.p
		p.Episode, p.Role = text, strings.ReplaceAll(text, ":", ".")
		for _, body := range []wire.Signable{s.Request(p), s.Receipt(p)} {
			var fields map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(wholeBody(t, body), &fields))
			delete(fields, "event_id")
			indented, err := json.MarshalIndent(fields, "", "\t")
			require.NoError(t, err)
			write(t, "body", indented)
			prints(t, fmt.Sprint("sign ", body.Kind(), " --key k.key body"), string(target.Sign(s.Root, body)))
		}
	}
	for _, number := range []string{"1.0", "1e0", "1.5", "null"} {
		s.refuses("", s.Grants(1), "grants.version", `"version":1`, `"version":`+number)
	}
	s.refuses("", s.Request(s.p), "request.role", `"role":"a"`, `"role":["a"]`)
	s.refuses("", s.Request(s.p), "request._comment: no such field", `"role":"a"`, `"role":"a","_comment":""`)
}

func TestSignChecksWhatEachKindSaysOfItself(t *testing.T) {
	s := newSigner(t)
	const audience = `"audience":"consumer-1"`
	for _, body := range []wire.Signable{
		s.Grants(1), s.plan(), s.Series("s", 4), s.Binding("s", 0, s.p), s.Request(s.p), s.Receipt(s.p), s.Approval(s.p, wire.Deny),
	} {
		write(t, "whole", wholeBody(t, body))
		prints(t, fmt.Sprint("sign ", body.Kind(), " --key k.key whole"), string(target.Sign(s.Root, body)))
		for _, field := range []string{"schema", "algorithm", "payload_binding", "event_id"} {
			s.refuses("", body, fmt.Sprint(body.Kind(), ".", field), audience, audience+","+member(field, ""))
		}
	}
}

func TestSignTakesTheAlgorithmOfItsKey(t *testing.T) {
	s := newSigner(t)
	for _, algorithm := range wire.Algorithms() {
		key := target.NamedKey(algorithm, "other")
		require.NoError(t, key.WriteFiles(string(algorithm)))
		for _, body := range []wire.Signable{s.Request(s.p), s.Receipt(s.p), s.Approval(s.p, wire.Deny)} {
			s.writeBody(body)
			envelope := strings.TrimSpace(output(t, fmt.Sprint("sign ", body.Kind(), " --key ", algorithm, ".key in/body.json")))
			message, err := wire.Parse([]byte(envelope))
			require.NoError(t, err)
			require.True(t, message.Verify(key.Public()))
			require.Contains(t, envelope, member("algorithm", algorithm))
		}
		series := s.Series("s", 4)
		series.IngressKey, series.IngressAlgorithm = key.Public().Hex(), algorithm
		s.signs("", series, member("ingress_algorithm", algorithm)+","+member("ingress_key", series.IngressKey), member("ingress_key_file", "../"+algorithm+".pub"))
	}
}

func TestSignTakesALayoutThatIsLargerThanItsEnvelopeMayBe(t *testing.T) {
	s := newSigner(t)
	s.signs("", s.Request(s.p), `"role":`, strings.Repeat(" ", 2<<20)+`"role":`)
}

func TestSignKeepsTheOrderOfRoles(t *testing.T) {
	s := newSigner(t)
	s.World = target.NamedWorld(wire.Ed25519, "b", "c", "a")
	s.signs("", s.plan())
	s.signs("", s.Series("s", 4))
}

func TestSignFollowsLinksAsTheSystemDoesAndGuessesNoPath(t *testing.T) {
	s := newSigner(t)
	request := s.Request(s.p)
	write(t, "payload", "another")
	write(t, "in/deep/payload", "another")
	require.NoError(t, errors.Join(os.Symlink("in/deep", "link"), os.Symlink("deep/body.json", "in/linked.json"), s.Root.WriteFiles("in/beside")))
	for body, file := range map[string]string{"link/body.json": "../payload", "link/../linked.json": "payload", "in/linked.json": "../link/../payload"} {
		write(t, "in/deep/body.json", strings.Replace(string(wholeBody(t, request)), s.payloadDigest(), member("payload_file", file), 1))
		prints(t, "sign request --key k.key "+body, string(target.Sign(s.Root, request)))
	}
	s.writeBody(request)
	for _, key := range []string{"k", "beside.key"} {
		refuses(t, 2, "sign request in/body.json --key "+key, "open "+key)
	}
}
