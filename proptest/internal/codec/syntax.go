package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/proptest/internal/check"
)

// syntax lists the cases that change a body's text without regard to its fields.
func syntax(all kinds) []check.Case {
	var cases []check.Case
	for _, t := range all {
		cases = append(cases, pure(t.Kind+": other layouts", func() error { return t.holdEach(layouts(t.draw().String())) }))
	}
	// Between them, these small bodies hold every shape of value.
	for _, d := range []drawing{
		all.draw("intent").with(".sink", `"\"\\\/\u0041"`),
		all.draw("takeover").sized(".ledger", 1),
		all.draw("grants").sized(".agents", 0).with(".observers", "[ ]"),
	} {
		cases = append(cases, pure(d.Kind+": cut short", func() error { return d.cutShort(d.String()) }))
		for _, with := range []string{"", " ", ",", ":", `"`, `\`, "{", "}", "[", "]", "x", "\x00", "\f"} {
			cases = append(cases, pure(fmt.Sprintf("%s: %q at each byte", d.Kind, with), func() error {
				return d.holdEach(spliced(d.String(), with))
			}))
		}
	}
	return append(cases,
		pure("list syntax", func() error { return holdAll(brokenLists(all.draw("series"))) }),
		pure("each byte in a text", func() error { return holdAll(eachByte(all.draw("closure"), ".episode", "a", "b")) }),
		pure("each byte in a role", func() error { return holdAll(eachByte(all.draw("result"), ".role", "", "")) }),
		pure("each byte in a digest", func() error {
			return holdAll(eachByte(all.draw("genesis"), ".root_digest", "0", strings.Repeat("f", 94)))
		}),
		pure("numbers that JSON lacks", func() error { return looseNumbers(all.draw("result")) }),
		pure("no such kind", unknownKinds),
	)
}

func (t twin) holdEach(texts []string) error {
	for _, text := range texts {
		if err := t.hold(text); err != nil {
			return err
		}
	}
	return nil
}

// layouts writes a body as editors and other encoders do.
func layouts(text string) []string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(text), "", " \t")
	var written []string
	for _, m := range members("", text) {
		written = append(written, fmt.Sprintf(`"\u%04x%s" : %s`, m.name[0], m.name[1:], m.text))
	}
	rotated := slices.Concat(written[1:], written[:1])
	slices.Reverse(written)
	return []string{
		indented.String() + "\n", "\r\n" + strings.ReplaceAll(indented.String(), "\n", "\r\n"), text + text,
		"{" + strings.Join(written, " , ") + "}", "{" + strings.Join(rotated, ",") + "}",
	}
}

// spliced puts with before each byte of text, and in its place.
func spliced(text, with string) []string {
	texts := []string{text + with}
	for i := range len(text) {
		texts = append(texts, text[:i]+with+text[i:], text[:i]+with+text[i+1:])
	}
	return texts
}

// cutShort demands that no beginning of a body passes for a whole one, and that the error says so where the
// cut follows a bracket, a colon or a comma.
func (t twin) cutShort(text string) error {
	for i := range len(text) {
		cause := ""
		if i == 0 || strings.Contains("{[]:,", text[i-1:i]) {
			cause = "the text ends"
		}
		_, err := wire.Decode(wire.Kind(t.Kind), []byte(text[:i]))
		if err := rejected(err, wire.Malformed, cause); err != nil {
			return fmt.Errorf("%w, in %q", err, text[:i])
		}
	}
	return nil
}

func brokenLists(d drawing) (varied []drawing) {
	for _, text := range []string{`["a",]`, `[,"a"]`, `["a",,"b"]`, `["a" "b"]`, `["a"}`, `["a"`, `"a"]`, `[ "a" , "b" ]`, `["a:b","c"]`} {
		varied = append(varied, d.with(".roles", text))
	}
	return varied
}

// eachByte puts every byte into a string, as it is and escaped.
func eachByte(d drawing, place, before, after string) (varied []drawing) {
	for c := range 256 {
		varied = append(varied,
			d.with(place, quote(before+string([]byte{byte(c)})+after)),
			d.with(place, fmt.Sprintf(`"%s\u%04x%s"`, before, c, after)))
	}
	return varied
}

// looseNumbers may be read in a body that a person wrote, but never under a signature.
func looseNumbers(d drawing) error {
	var all []error
	for _, number := range []string{"+1", "01", "00", "0x1", "1_0", "1.", "-"} {
		_, err := d.parse(d.with(".visit", number).String())
		all = append(all, rejected(err, wire.Malformed, ""))
	}
	return errors.Join(all...)
}

func unknownKinds() error {
	var all []error
	for _, kind := range []wire.Kind{"", "Closure", "observation", wire.Kind(strings.Repeat("k\n", 1000))} {
		_, err := wire.Decode(kind, []byte(`{"episode":"e"}`))
		all = append(all, rejected(err, wire.Malformed, fmt.Sprintf("%.40q is no kind", kind)),
			same("the prefix of no kind", kind.Prefix(), ""), same("the limit of no kind", kind.Limit(), 0))
	}
	return errors.Join(all...)
}
