package codec

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
	"github.com/tac/tac/spec"
)

// largestLimit is W2's limit for grants and plans, and so for bytes of no known kind.
const largestLimit = 16 << 20

// Envelopes lists the cases for W2 to W4, and for the small values that travel with messages.
func Envelopes() []check.Case {
	return fromSpec(func(all kinds) []check.Case {
		var cases []check.Case
		for _, t := range all {
			cases = append(cases, pure(t.Kind+": framing", t.framing), pure(t.Kind+": damaged frames", func() error {
				return all.damagedFrames(t)
			}))
			if t.Prefix != "" {
				cases = append(cases, pure(t.Kind+": limit", t.limit), pure(t.Kind+": signing", func() error { return signing(t.draw()) }),
					pure(t.Kind+": derived fields", t.derivedFields))
			}
		}
		return append(cases,
			pure("the limit for no known kind", func() error { return aroundLimit(`{"other":`, largestLimit) }),
			pure("signing up to the limit", func() error { return signingUpToTheLimit(all.draw("series")) }),
			pure("the largest plan", func() error { return signing(all.draw("plan").sized(".roles", maxRoles).sized(".visits", 64)) }),
			pure("many grants", func() error { return signing(all.draw("grants").sized(".agents", 300).sized(".observers", 300)) }),
			pure("digests", digests), pure("the largest payload", largestPayload), pure("chains", chains),
			pure("slots", slots), pure("answers", answers),
		)
	})
}

// framing takes a body into its envelope and out again.
func (t twin) framing() error {
	body, _ := t.read(t.draw().String())
	var signature []byte
	if t.Prefix != "" {
		signature = []byte("\x01\x23\x45\x67\x89\xab\xcd\xef")
	}
	kind, want := wire.Kind(t.Kind), t.frame(body, signature)
	data := []byte(want)
	message, err := wire.Record{Data: data}.Parse()
	if err != nil {
		return check.Violated("%s is refused: %v", want, err)
	}
	unchanged := same("the data after parsing", string(data), want)
	clear(data) // a message must not depend on the caller's buffer
	return errors.Join(unchanged,
		same("the prefix", kind.Prefix(), t.Prefix),
		same("the limit", kind.Limit(), t.Limit),
		same("the kind", wire.KindOf([]byte(want)), kind),
		same("the frame", string(wire.Frame(nil, kind, []byte(body), signature)), want),
		same("the appended frame", string(wire.Frame([]byte("before"), kind, []byte(body), signature)), "before"+want),
		same("the signature", hex.EncodeToString(message.Signature), hex.EncodeToString(signature)),
		same("the signed body", string(message.Canonical()), body),
		same("the parsed body", string(wire.Encode(message.Body)), body),
	)
}

// damagedFrames changes each byte around a valid body.
func (all kinds) damagedFrames(t twin) error {
	body, _ := t.read(t.draw().String())
	head, tail, _ := strings.Cut(t.frame(body, []byte{0x0a, 0xf9}), body)
	frames := []string{"", "{", head, head + "}", head + tail, head + body, head[2:] + body + tail, "\ufeff" + head + body + tail}
	frames = append(frames, strings.TrimSuffix(head, `":`), head[2:])
	for _, with := range []string{"", " ", "\n"} {
		for _, damaged := range spliced(head, with) {
			frames = append(frames, damaged+body+tail)
		}
		for _, damaged := range spliced(tail, with) {
			frames = append(frames, head+body+damaged)
		}
	}
	for digits := range strings.FieldsSeq(`00 0 A0 0B C0 0D E0 0F 0g 00g0 \u0030\u0030 00","signature":"00 00","x":"00`) {
		frames = append(frames, head+body+`,"signature":"`+digits+`"}`)
	}
	frames = append(frames, head+body+`,"signature":""}`, head+body+`,"signature":"00`, head+body+`"}`, head+body+"}")
	frames = append(frames, `{"signature":"00",`+head[1:]+body+"}")
	grammar := regexp.MustCompile(`^\{"([a-z]+)":`)
	for _, frame := range frames {
		if err := all.holdFrame(grammar, frame, t, body); err != nil {
			return fmt.Errorf("%w, in %q", err, frame)
		}
	}
	return nil
}

// holdFrame demands that data is taken only if it is the very frame of t's body, under some signature.
func (all kinds) holdFrame(opening *regexp.Regexp, data string, t twin, body string) error {
	kind := ""
	if match := opening.FindStringSubmatch(data); match != nil && slices.ContainsFunc(all, func(t twin) bool { return t.Kind == match[1] }) {
		kind = match[1]
	}
	digits := strings.TrimSuffix(data[strings.LastIndex(data, `:"`)+1:], `"}`)
	signature, _ := hex.DecodeString(strings.TrimPrefix(digits, `"`))
	valid := data == t.frame(body, signature) && (t.Prefix == "" || len(signature) > 0)
	judge := func(err error, valid bool) error {
		if valid {
			return same("the error", err, nil)
		}
		return rejected(err, wire.Malformed, "")
	}
	_, envelopeErr := wire.Parse([]byte(data))
	_, recordErr := wire.Record{Data: []byte(data)}.Parse()
	if kind == "" {
		if err := errors.Join(rejected(envelopeErr, wire.Malformed, "starts with"), rejected(recordErr, wire.Malformed, "starts with")); err != nil {
			return err
		}
	}
	return errors.Join(same("the kind", string(wire.KindOf([]byte(data))), kind),
		judge(envelopeErr, valid && t.Prefix != ""), judge(recordErr, valid))
}

// limit pads an envelope's signature, whose length only verification judges, up to the limit.
func (t twin) limit() error {
	body, _ := t.read(t.draw().String())
	if (t.Limit-len(t.frame(body, nil)))%2 != 0 {
		body = strings.Replace(body, `"audience":"`, `"audience":"a`, 1)
	}
	head := strings.TrimSuffix(t.frame(body, nil), `"}`)
	envelope := bytes.Repeat([]byte("0"), t.Limit)
	copy(envelope, head)
	copy(envelope[t.Limit-2:], `"}`)
	if _, err := wire.Parse(envelope); err != nil {
		return check.Violated("an envelope of exactly %d bytes is refused: %v", t.Limit, err)
	}
	return aroundLimit(head, t.Limit)
}

// aroundLimit demands that size is judged before form.
func aroundLimit(head string, limit int) error {
	data := make([]byte, limit+1)
	copy(data, head)
	_, within := wire.Parse(data[:limit])
	_, beyond := wire.Parse(data)
	_, record := wire.Record{Data: data}.Parse()
	cause := fmt.Sprintf("%d bytes, and the limit is %d", limit+1, limit)
	return errors.Join(rejected(within, wire.Malformed, ""), rejected(beyond, wire.TooLarge, cause), rejected(record, wire.TooLarge, cause))
}

// goValue fills the kind's Go type from text, whether or not that is a valid body.
func (t twin) goValue(valid, text string) (wire.Signable, error) {
	body, err := wire.Decode(wire.Kind(t.Kind), []byte(valid))
	if err != nil {
		return nil, check.Violated("a valid body is refused: %v", err)
	}
	return body.(wire.Signable), json.Unmarshal([]byte(text), body)
}

// signs demands that Sign turns given into the envelope of want, or refuses it for want's fault. Ed25519 is
// deterministic, so the standard library gives the very bytes.
func signs(valid, given, want drawing) error {
	key, err := wire.NewPrivateKey(wire.Ed25519, seed(1))
	if err != nil {
		return err
	}
	body, err := given.goValue(valid.String(), given.String())
	if err != nil {
		return err
	}
	before := string(wire.Encode(body))
	envelope, err := wire.Sign(key, body)
	canonical, found := want.read(want.String())
	if found != nil {
		return errors.Join(found.isNamedBy(err), same("the envelope beside an error", string(envelope), ""))
	}
	if err != nil {
		return check.Violated("%.2000s is not signed: %v", given, err)
	}
	signature := ed25519.Sign(ed25519.NewKeyFromSeed(seed(1)), []byte(want.Prefix+"\x00"+canonical))
	message, err := wire.Parse(envelope)
	if err != nil {
		return check.Violated("what was signed is refused: %v", err)
	}
	return errors.Join(
		same("the envelope", string(envelope), want.frame(canonical, signature)),
		same("the caller's body after signing", string(wire.Encode(body)), before),
		same("the verdict on the signature", message.Verify(key.Public()), true),
	)
}

func signing(d drawing) error { return signs(d, d, d) }

// derivedFields leaves each string of a body empty in turn, and gives it another value. Sign fills in what W3 and
// W4 derive, and neither invents nor overwrites anything else.
func (t twin) derivedFields() error {
	d := t.draw()
	for _, field := range t.Fields {
		place := "." + field.Name
		if d.write(field, place)[0] != '"' || field.Optional {
			continue
		}
		empty, other := d.with(place, `""`), d.with(place, `"ML-DSA-65"`)
		want := empty
		if derived(field) {
			want = d
		}
		if err := errors.Join(signs(d, empty, want), signs(d, other, other)); err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return nil
}

func derived(field spec.Field) bool {
	return slices.Contains([]string{"schema", "event_id", "payload_binding", "algorithm"}, field.Name)
}

// signingUpToTheLimit fills a standing plan, the one small kind that can outgrow its limit, with escaped characters.
func signingUpToTheLimit(d drawing) error {
	const algorithm, signatureBytes = wire.MLDSA87, 4627
	key, err := wire.NewPrivateKey(algorithm, seed(1))
	if err != nil {
		return err
	}
	d = d.with(".ingress_algorithm", quote(string(algorithm))).with(".ingress_key", quote(key.Public().Hex()))
	room := func(d drawing) int { return d.Limit - len(d.frame(d.String(), make([]byte, signatureBytes))) }
	places := strings.Fields(".audience .decision_class .domain .evidence_type .verifier_version")
	for i := range 4 {
		places = append(places, element(".controller.beta", i), element(".controller.nu", i))
	}
	for _, place := range places {
		d = d.with(place, quote(strings.Repeat(`"`, min(max((room(d)-100)/2, 1), 256))))
	}
	d = d.with(".subject", `""`)
	sign := func(beyond int) ([]byte, error) {
		text := d.with(".subject", quote(strings.Repeat("s", room(d)+beyond))).String()
		body, err := d.goValue(text, text)
		if err != nil {
			return nil, err
		}
		return wire.Sign(key, body)
	}
	envelope, err := sign(0)
	if err != nil {
		return check.Violated("an envelope of exactly %d bytes is not signed: %v", d.Limit, err)
	}
	_, err = sign(1)
	return errors.Join(same("the envelope's size", len(envelope), d.Limit), rejected(err, wire.TooLarge, fmt.Sprint(d.Limit)))
}
