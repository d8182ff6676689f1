package codec

import (
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
)

func sha384(data []byte) wire.Digest { return wire.Digest(fmt.Sprintf("%x", sha512.Sum384(data))) }

func digests() error {
	var all []error
	for _, payload := range []string{"", "a", " a\r\n", "\x00\xff", strings.Repeat("long", 20_000)} {
		all = append(all, same("the digest", wire.Sum([]byte(payload)), sha384([]byte(payload))))
	}
	return errors.Join(all...)
}

func largestPayload() error {
	payload := make([]byte, largestLimit)
	return errors.Join(same("the limit", wire.MaxPayload, len(payload)), same("the digest", wire.Sum(payload), sha384(payload)))
}

// chains follows L2 for three records.
func chains() error {
	var chain wire.Chain
	var want [48]byte
	for _, record := range []string{"a", "b", "c"} {
		data := sha512.Sum384([]byte(record))
		chain, want = chain.Link(data), sha512.Sum384(slices.Concat(want[:], data[:]))
		if err := same("the chain value", string(chain.Digest()), fmt.Sprintf("%x", want)); err != nil {
			return err
		}
	}
	return nil
}

func slots() error {
	slot := wire.Slot{Episode: "s#9007199254740991", Visit: 63, Role: "r"}
	text, err := json.Marshal(slot)
	return errors.Join(err,
		same("the JSON", string(text), `{"episode":"s#9007199254740991","visit":63,"role":"r"}`),
		same("the event id", slot.String(), "s#9007199254740991:63:r"),
		same("a first episode", wire.EpisodeName("s", 0), "s#0"),
		same("a request's slot", (&wire.Request{Episode: slot.Episode, Visit: 63, Role: "r"}).Slot(), slot),
		same("a receipt's slot", (&wire.Receipt{Episode: slot.Episode, Visit: 63, Role: "r"}).Slot(), slot),
		same("a binding's slot", (&wire.Binding{Series: "s", Number: 1<<53 - 1, Visit: 63, Role: "r"}).Slot(), slot),
	)
}

func answers() error {
	var all []error
	expect := func(answer wire.Answer, held bool, line, document string) {
		text, err := json.Marshal(answer)
		all = append(all, err, same("whether "+line+" is held", answer.Held(), held),
			same("the answer", answer.String(), line), same("the JSON", string(text), document))
	}
	for outcome, word := range map[wire.Outcome]string{
		wire.Installed: "installed", wire.Admitted: "admitted", wire.Accepted: "accepted", wire.Duplicate: "duplicate",
	} {
		expect(wire.Answer{Outcome: outcome}, true, word, `{"outcome":"`+word+`"}`)
	}
	expect(wire.Answer{}, false, "", `{"outcome":""}`)
	expect(wire.Answer{Outcome: wire.ConflictingDuplicate}, false, "conflicting_duplicate", `{"outcome":"conflicting_duplicate"}`)
	expect(wire.Answer{Outcome: wire.Rejected, Reason: wire.TooLarge, Detail: "why"}, false, "rejected (too_large): why",
		`{"outcome":"rejected","reason":"too_large","detail":"why"}`)
	return errors.Join(all...)
}
