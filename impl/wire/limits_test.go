package wire_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/target"
)

// manyGrants has n keys of each kind. They differ only in their last digits.
func manyGrants(n int) *wire.Grants {
	g := &wire.Grants{Schema: wire.KindGrants.Prefix(), Audience: "c", Version: 1}
	for i := range n {
		a, o, p := fmt.Sprintf("%064x", 3*i), fmt.Sprintf("%064x", 3*i+1), fmt.Sprintf("%064x", 3*i+2)
		g.Agents = append(g.Agents, wire.AgentGrant{Agent: "a", KeyID: a, Algorithm: wire.Ed25519, PublicKey: a})
		g.Observers = append(g.Observers, wire.ObserverGrant{Issuer: "o", KeyID: o, Algorithm: wire.Ed25519, PublicKey: o})
		g.Approvers = append(g.Approvers, wire.ApproverGrant{Approver: "p", KeyID: p, Algorithm: wire.Ed25519, PublicKey: p})
	}
	return g
}

func TestTheLastOfManyGrantsIsCheckedAgainstAllBeforeIt(t *testing.T) {
	const last = 1029
	g := manyGrants(last + 1)
	decode := func() error {
		_, err := wire.Decode(wire.KindGrants, wire.Encode(g))
		return err
	}
	require.NoError(t, decode())
	for _, c := range []struct {
		list, name string
		field      *string
		value      string
	}{
		{"agents", "key_id", &g.Agents[last].KeyID, g.Agents[last-1].KeyID},
		{"agents", "public_key", &g.Agents[last].PublicKey, g.Agents[0].PublicKey},
		{"observers", "key_id", &g.Observers[last].KeyID, g.Agents[0].KeyID},
		{"observers", "public_key", &g.Observers[last].PublicKey, g.Observers[last].PublicKey + "00"},
		{"observers", "public_key", &g.Observers[last].PublicKey, g.Observers[0].PublicKey},
		{"approvers", "public_key", &g.Approvers[last].PublicKey, g.Approvers[0].PublicKey},
		{"approvers", "public_key", &g.Approvers[last].PublicKey, g.Observers[last].PublicKey},
	} {
		valid := *c.field
		*c.field = c.value
		require.ErrorContains(t, decode(), fmt.Sprintf("grants.%s[%d].%s: ", c.list, last, c.name))
		*c.field = valid
	}
}

func TestALargeEnvelopeIsSignedAndCanonicalToItsEnd(t *testing.T) {
	grants := manyGrants(100)
	for _, algorithm := range wire.Algorithms() {
		key := target.NamedKey(algorithm, "root")
		envelope := target.Sign(key, grants)
		require.Greater(t, len(envelope), 64<<10)
		for _, version := range []string{`"version":1`, `"version":2`, `"version":1`} {
			changed := bytes.Replace(envelope, []byte(`"version":1`), []byte(version), 1)
			message, err := wire.Parse(changed)
			require.NoError(t, err)
			require.Equal(t, bytes.Equal(changed, envelope), message.Verify(key.Public()), algorithm)
			require.Equal(t, bytes.Equal(changed, envelope), wire.Verify(changed, key.Public()), algorithm)
			require.False(t, message.Verify(target.NamedKey(algorithm, "stranger").Public()), algorithm)
		}
		reordered := bytes.Replace(envelope, []byte(`"schema":"TAC-Grants-v1","version":1`), []byte(`"version":1,"schema":"TAC-Grants-v1"`), 1)
		_, err := wire.Parse(reordered)
		require.ErrorContains(t, err, "not canonical")
	}
}

func TestALongListKeepsItsOrderAndItsRepeats(t *testing.T) {
	grants := manyGrants(1)
	grants.Agents[0].Resources = slices.Repeat([]string{"b", "a", "a"}, 22000)
	body, err := wire.Decode(wire.KindGrants, wire.Encode(grants))
	require.NoError(t, err)
	require.True(t, slices.Equal(grants.Agents[0].Resources, body.(*wire.Grants).Agents[0].Resources))
}

func TestEachCharacterOfTheLongestValuesIsChecked(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, strings.Repeat("r", 32))
	w.Ingress = target.NamedKey(wire.MLDSA87, "ingress")
	receipt := w.Receipt(w.Compliant("e", 1, 0)[0])
	receipt.Findings = strings.Repeat("f", 2000)
	series, findings := target.Sign(w.Ingress, w.Series("s", 1)), target.Sign(w.Observer, receipt)
	signature := series[bytes.LastIndexByte(series, ':')+2 : len(series)-2]
	for _, c := range []struct {
		envelope         []byte
		value, bad, want string
	}{
		{findings, receipt.Findings, "\x1f\x7f\x80", "receipt.findings: may hold only printable"},
		{series, w.Roles[0], ":", "series.roles[0]: may not hold"},
		{series, string(target.Policy), "gA/", "series.policy_digest: must be lower-case hex"},
		{series, w.Ingress.Public().Hex(), "gA/", "series.ingress_key: must be lower-case hex"},
		{series, string(signature), "ABCDEFg", "an envelope ends with"},
	} {
		start := bytes.Index(c.envelope, []byte(c.value))
		for i := len(c.value) - 1; i >= 0; i -= 1 + min(i, len(c.value)-1-i)/32 { // The steps grow towards the middle.
			changed := slices.Clone(c.envelope)
			changed[start+i] = c.bad[i%len(c.bad)]
			_, err := wire.Parse(changed)
			require.ErrorContains(t, err, c.want, i)
		}
	}
}

func TestAnEscapeCountsAsOneCharacter(t *testing.T) {
	w := target.NewWorld(wire.Ed25519, "a")
	receipt := w.Receipt(w.Compliant("e", 1, 0)[0])
	receipt.Findings, receipt.Domain = strings.Repeat(`"`, 2000), strings.Repeat(`\`, 256)
	_, err := wire.Sign(w.Observer, receipt)
	require.NoError(t, err)
}

func TestTheSizeLimitOfSignCountsTheSignature(t *testing.T) {
	key, grants := target.NewKey(wire.Ed25519), manyGrants(1)
	resources, limit := &grants.Agents[0].Resources, wire.KindGrants.Limit()
	*resources = slices.Repeat([]string{strings.Repeat("r", 253)}, limit/256-8)
	room := limit - len(wire.Encode(grants))
	*resources = append(*resources, slices.Repeat([]string{"r"}, room/len(`"r",`))...)
	_, err := wire.Sign(key, grants)
	require.ErrorContains(t, err, "too_large")
}
