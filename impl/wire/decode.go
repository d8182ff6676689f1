package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Decode reads a body of the given kind from JSON in any layout and key order, and checks it as
// [Parse] would. Its error is a *[Rejection] that names the field at fault.
func Decode(kind Kind, text []byte) (Body, error) {
	format, known := kinds[kind]
	if !known {
		return nil, malformed(fmt.Sprintf("%.40q is no kind of message", kind))
	}
	body, d := format.empty(), &decoder{src: string(text)}
	body.decode(d)
	if d.peek(); d.at < len(d.src) {
		d.fail("text follows the closing brace")
	}
	if d.problem != "" {
		return nil, malformed(string(kind) + d.path + ": " + d.problem)
	}
	if problem := check(body); problem != "" {
		return nil, malformed(string(kind) + "." + problem)
	}
	return body, nil
}

// scalar bounds a string's length or an integer's value.
type scalar struct {
	min, max int64
	hex      bool
	without  string
	enum     []string
}

type field struct {
	name     string
	optional bool
}

// decoder reads JSON against a known shape. The first problem stops it, and path grows as the
// enclosing values return.
type decoder struct {
	src           string
	at            int
	problem, path string
}

func (d *decoder) fail(problem string) {
	if d.problem == "" {
		d.problem = problem
	}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	for ; d.at < len(d.src); d.at++ {
		if c := d.src[d.at]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (d *decoder) take(c byte) bool {
	if d.peek() != c {
		return false
	}
	d.at++
	return true
}

func (d *decoder) expect(c byte, what string) bool {
	if !d.take(c) {
		d.expected(what)
	}
	return d.problem == ""
}

func (d *decoder) expected(what string) {
	if d.at == len(d.src) {
		d.fail("expected " + what + ", but the text ends")
		return
	}
	d.fail(fmt.Sprintf("expected %s, found %.12q", what, d.src[d.at:]))
}

// sequence calls each for every member up to the closing bracket.
func (d *decoder) sequence(closing byte, each func()) {
	if d.take(closing) {
		return
	}
	for each(); d.problem == "" && d.take(','); {
		each()
	}
	d.expect(closing, "a comma or a closing bracket")
}

// members calls each with every key of an object, to read that key's value.
func (d *decoder) members(each func(key string)) {
	if !d.expect('{', "an object") {
		return
	}
	d.sequence('}', func() {
		key := d.quoted()
		if !d.expect(':', "a colon") {
			return
		}
		if each(key); d.problem != "" {
			quoted := strconv.QuoteToASCII(key[:min(len(key), 40)])
			d.path = "." + quoted[1:len(quoted)-1] + d.path
		}
	})
}

// object reads an object with exactly these fields, calling read with the index of each.
func (d *decoder) object(fields []field, read func(int)) {
	var seen uint64
	i := -1
	d.members(func(key string) {
		if i++; i >= len(fields) || fields[i].name != key {
			i = slices.IndexFunc(fields, func(f field) bool { return f.name == key })
		}
		switch {
		case i < 0:
			d.fail("no such field")
		case seen&(1<<i) != 0:
			d.fail("is given twice")
		default:
			seen |= 1 << i
			read(i)
		}
	})
	for i, f := range fields {
		if d.problem == "" && !f.optional && seen&(1<<i) == 0 {
			d.problem, d.path = "is missing", "."+f.name
		}
	}
}

func decodeList[E any](d *decoder, least, most int, each func() E) []E {
	list := []E{}
	if !d.expect('[', "a list") {
		return nil
	}
	d.sequence(']', func() {
		if most > 0 && len(list) == most {
			d.fail(fmt.Sprintf("has more than %d entries", most))
			return
		}
		if list = append(list, each()); d.problem != "" {
			d.path = fmt.Sprintf("[%d]%s", len(list)-1, d.path)
		}
	})
	if len(list) < least {
		d.fail(fmt.Sprintf("has %d entries, and needs at least %d", len(list), least))
	}
	return list
}

// MaxRoles is the most roles that an episode can have.
const MaxRoles = 8

// decodeMap reads an object whose keys are roles.
func decodeMap[E any](d *decoder, each func() E) map[string]E {
	members := map[string]E{}
	d.members(func(role string) {
		if _, twice := members[role]; twice {
			d.fail("is given twice")
		} else if len(members) == MaxRoles {
			d.fail(fmt.Sprintf("there are more than %d roles", MaxRoles))
		} else {
			d.checkText(role, scalarRole)
			members[role] = each()
		}
	})
	return members
}

// quoted reads any JSON string.
func (d *decoder) quoted() string {
	if !d.expect('"', "a string") {
		return ""
	}
	start := d.at
	if n := strings.IndexByte(d.src[start:], '"'); n >= 0 && strings.IndexByte(d.src[start:start+n], '\\') < 0 {
		d.at += n + 1
		return d.src[start : start+n]
	}
	for ; d.at < len(d.src) && d.src[d.at] != '"'; d.at++ {
		if d.src[d.at] == '\\' {
			d.at++
		}
	}
	d.at = min(d.at+1, len(d.src))
	var s string
	if err := json.Unmarshal([]byte(d.src[start-1:d.at]), &s); err != nil {
		d.fail("is no valid string: " + err.Error())
	}
	return s
}

func (d *decoder) text(bounds *scalar) string {
	s := d.quoted()
	d.checkText(s, bounds)
	return s
}

func (d *decoder) checkText(s string, bounds *scalar) {
	switch least := max(bounds.min, 1); {
	case bounds.enum != nil:
		if !slices.Contains(bounds.enum, s) {
			d.fail(fmt.Sprintf("%.40q is not one of %s", s, strings.Join(bounds.enum, ", ")))
		}
	case !bounds.hex && !printable(s):
		d.fail("may hold only printable ASCII characters")
	case int64(len(s)) < least || int64(len(s)) > bounds.max:
		d.fail(fmt.Sprintf("has %d characters, outside %d to %d", len(s), least, bounds.max))
	case bounds.hex && !lowerHex(s):
		d.fail("must be lower-case hex")
	case strings.ContainsAny(s, bounds.without):
		d.fail(fmt.Sprintf("may not hold %q", bounds.without))
	}
}

func printable(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

var notHex = func() (table [256]byte) {
	for c := range table {
		if !strings.ContainsRune("0123456789abcdef", rune(c)) {
			table[c] = 1
		}
	}
	return table
}()

func lowerHex(s string) bool {
	bad := byte(len(s) % 2)
	for i := range len(s) {
		bad |= notHex[s[i]]
	}
	return bad == 0
}

func (d *decoder) integer(bounds *scalar) int64 {
	d.peek()
	end := d.at
	for end < len(d.src) && strings.IndexByte("0123456789+-.eE", d.src[end]) >= 0 {
		end++
	}
	n, err := strconv.ParseInt(d.src[d.at:end], 10, 64)
	if err != nil || n < bounds.min || n > bounds.max {
		d.expected(fmt.Sprintf("a whole number from %d to %d", bounds.min, bounds.max))
	}
	d.at = end
	return n
}

func (d *decoder) boolean() bool {
	d.peek()
	for _, word := range [...]string{"true", "false"} {
		if strings.HasPrefix(d.src[d.at:], word) {
			d.at += len(word)
			return word == "true"
		}
	}
	d.expected("true or false")
	return false
}
