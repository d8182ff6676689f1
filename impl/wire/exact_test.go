package wire_test

import (
	"crypto/ecdh"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// filledBodies returns a body of each signed kind, with its optional fields. No list is sorted, and nothing is left for Sign to derive.
func filledBodies(t *testing.T) []wire.Signable {
	w := target.NewWorld(wire.Ed25519, "b", "a")
	positions := w.Compliant("e", 1, 0)
	p := positions[0]
	request, receipt, violation, plan, series, grants := w.Request(p), w.Receipt(p), w.Receipt(p), w.Plan(positions), w.Series("s", 1), manyGrants(2)
	request.Client, receipt.Findings, violation.Observation = "c", "f", wire.Observation{PropertyVeto: true}
	plan.Shadow, plan.Controller, series.Shadow = new(false), wire.Controller{Rule: "tac", Earn: "approved", PriorWeight: "2", Window: new(7)}, new(true)
	bodies := []wire.Signable{
		request, receipt, violation, plan, series, grants, w.Binding("s", 0, p), w.Approval(p, wire.Approve), w.Approval(p, wire.Deny),
		&wire.Checkpoint{Audience: "c", Head: target.Policy, RootDigest: target.Policy},
		&wire.Seal{Head: target.Policy, Snapshot: target.Policy, Sequence: 1, Size: 1},
	}
	for i, body := range bodies {
		message, err := wire.Parse(target.Sign(w.Root, body))
		require.NoError(t, err)
		bodies[i] = message.Body.(wire.Signable)
	}
	grants = bodies[5].(*wire.Grants)
	slices.Reverse(grants.Agents)
	slices.Reverse(grants.Observers)
	slices.Reverse(grants.Approvers)
	return bodies
}

func TestEveryFieldOfEveryKindIsCheckedAndNoLongValueIsQuoted(t *testing.T) {
	secret := strings.Repeat("5ec2e7", 11)
	member := regexp.MustCompile(`"(\w+)":("[^"]*"|\w+)`)
	for _, body := range filledBodies(t) {
		text := string(wire.Encode(body))
		refused := func(changed, want string) {
			_, err := wire.Parse(wire.Frame(nil, body.Kind(), []byte(changed), []byte{1}))
			require.ErrorContains(t, err, want, changed)
			require.NotContains(t, err.Error(), secret[:42])
			require.Less(t, len(err.Error()), 200, err)
		}
		refused(text+secret, "text follows")
		refused(" "+text, "not canonical")
		for _, at := range member.FindAllStringSubmatchIndex(text, -1) {
			before, name, after := text[:at[0]], text[at[2]:at[3]], text[at[1]:]
			refused(text[:at[1]]+","+text[at[0]:], name+": is given twice")
			for _, unknown := range []string{"_" + name, "$schema", "comment", "x-" + name} {
				refused(before+`"`+unknown+`":"x",`+text[at[0]:], "no such field")
			}
			values := []string{secret + "\n", secret + "\t", "\x1b" + secret, secret + "\x80", strings.Repeat(secret, 100)}
			if slices.Contains([]string{"schema", "event_id", "public_key", "ingress_key"}, name) {
				values = append(values, secret, secret+"XX")
			}
			for _, value := range values {
				refused(before+`"`+name+`":"`+value+`"`+after, name+": ")
			}
		}
	}
}

func TestSignChangesNothingThatWasGiven(t *testing.T) {
	key, bodies := target.NamedKey(wire.MLDSA44, "other"), filledBodies(t)
	for _, body := range bodies {
		given := wire.Encode(body)
		message, err := wire.Parse(target.Sign(key, body))
		require.NoError(t, err)
		require.Equal(t, given, message.Canonical())
		require.Equal(t, given, wire.Encode(body))
	}
	bodies[0].(*wire.Request).EventID, bodies[2].(*wire.Receipt).EventID = "e:0:a", "e:0:a"
	bodies[1].(*wire.Receipt).Findings = strings.Repeat("f", 2001)
	for i, field := range []string{"event_id", "findings", "event_id"} {
		_, err := wire.Sign(key, bodies[i])
		require.ErrorContains(t, err, field)
	}
}

func TestAPrivateKeyShowsNeitherInErrorsNorWhenPrinted(t *testing.T) {
	for _, algorithm := range wire.Algorithms() {
		for _, size := range []int{31, 33, 64} {
			_, err := wire.NewPrivateKey(algorithm, make([]byte, size))
			require.EqualError(t, err, fmt.Sprint("a seed has 32 bytes, not ", size))
		}
		key := target.NamedKey(algorithm, "key")
		text, err := key.PEM()
		require.NoError(t, err)
		require.NotContains(t, fmt.Sprintf("%v %+v %#v", key, key, key), strings.Split(string(text), "\n")[1])
	}
	path, errs := fileWith(t, nil), map[string]bool{}
	for _, curve := range []ecdh.Curve{ecdh.X25519(), ecdh.P256()} {
		for range 2 {
			key, err := curve.GenerateKey(rand.Reader)
			require.NoError(t, err)
			der, err := x509.MarshalPKCS8PrivateKey(key)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
			_, err = wire.ReadPrivateKey(path)
			require.ErrorContains(t, err, "not an ML-DSA or Ed25519 private key")
			errs[err.Error()] = true
		}
		require.Len(t, errs, 1, "the error depends on the key")
		clear(errs)
	}
}

func TestNeitherReadingAKeyNorFailingToWriteOneChangesItsFolder(t *testing.T) {
	key := target.NewKey(wire.Ed25519)
	for _, algorithm := range wire.Algorithms() {
		dir := t.TempDir()
		name := filepath.Join(dir, "k")
		require.NoError(t, target.NewKey(algorithm).WriteFiles(name))
		require.NoError(t, os.Remove(name+".pub"))
		require.NoError(t, os.Chmod(name+".key", 0o640))
		_, err := wire.ReadPrivateKey(name + ".key")
		require.NoError(t, err)
		require.ErrorIs(t, key.WriteFiles(filepath.Join(dir, "missing", "k")), os.ErrNotExist)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Len(t, left, 1)
		info, err := left[0].Info()
		require.NoError(t, err)
		require.EqualValues(t, 0o640, info.Mode())
	}
}
