package codec

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/spec"
)

// absent, as the text of a field, leaves the field out.
const absent = ""

// drawing writes a valid body of one kind, except at the places that were changed. A place is a path such as
// ".agents[1].key_id", in which the members of a map are numbered too. What other fields derive from a
// changed one follows it, so a value at its bound still gives a valid body.
type drawing struct {
	twin
	flags   bool // the value of every flag
	texts   map[string]string
	lengths map[string]int
}

func (t twin) draw() drawing {
	return drawing{twin: t, flags: true, texts: map[string]string{}, lengths: map[string]int{}}
}

// with writes text, which need not be JSON, at a place.
func (d drawing) with(place, text string) drawing {
	d.texts = maps.Clone(d.texts)
	d.texts[place] = text
	return d
}

// sized gives the list or map at a place another length.
func (d drawing) sized(place string, length int) drawing {
	d.lengths = maps.Clone(d.lengths)
	d.lengths[place] = length
	return d
}

func (d drawing) String() string { return d.write(spec.Field{Type: d.Name}, "") }

func (d drawing) length(field spec.Field, place string) int {
	if length, changed := d.lengths[place]; changed {
		return length
	}
	if d.shapeOf(field).roleMap != nil {
		return d.length(spec.Field{Type: "[]role"}, ".roles")
	}
	return max(field.Min, 2)
}

func element(place string, i int) string { return place + "[" + strconv.Itoa(i) + "]" }

func (d drawing) write(field spec.Field, place string) string {
	if text, changed := d.texts[place]; changed {
		return text
	}
	var parts []string
	s := d.shapeOf(field)
	switch {
	case s.scalar != nil:
		return d.scalar(*s.scalar, place)
	case s.listOf != nil:
		for i := range d.length(field, place) {
			parts = append(parts, d.write(*s.listOf, element(place, i)))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case s.roleMap != nil:
		for i := range d.length(field, place) {
			parts = append(parts, d.at("role", element(".roles", i))+":"+d.write(*s.roleMap, element(place, i)))
		}
	default:
		for _, member := range s.object.Fields {
			if text := d.write(member, place+"."+member.Name); text != absent {
				parts = append(parts, quote(member.Name)+":"+text)
			}
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// at is the text at a place of the given type.
func (d drawing) at(typ, place string) string { return d.write(spec.Field{Type: typ}, place) }

// scalar gives each string a value of its own. An enumeration takes its last value, which for an algorithm is
// Ed25519, whose keys have the least length.
func (d drawing) scalar(scalar spec.Scalar, place string) string {
	own := func() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(place))) }
	switch {
	case place == ".schema":
		return quote(d.Prefix)
	case place == ".event_id":
		episode, role := d.at("text", ".episode"), d.at("text", ".role")
		return strings.TrimSuffix(episode, `"`) + ":" + d.at("index", ".visit") + ":" + strings.TrimPrefix(role, `"`)
	case scalar.Enum != nil:
		return quote(scalar.Enum[len(scalar.Enum)-1])
	case scalar.Base == "bool":
		return strconv.FormatBool(d.flags)
	case scalar.Base == "integer":
		return strconv.FormatInt(min(scalar.Min+1, scalar.Max), 10)
	}
	length := min(max(scalar.Min, 6), scalar.Max)
	return quote(strings.Repeat(own(), int(length)/64+1)[:length])
}

// visit calls each for the place of field and every place below it. Of a list or map it enters the last member.
func (d drawing) visit(field spec.Field, place string, each func(field spec.Field, place string)) {
	each(field, place)
	switch s := d.shapeOf(field); {
	case s.listOf != nil:
		d.visit(*s.listOf, element(place, d.length(field, place)-1), each)
	case s.roleMap != nil:
		d.visit(*s.roleMap, element(place, d.length(field, place)-1), each)
	case s.object != nil:
		for _, member := range s.object.Fields {
			d.visit(member, place+"."+member.Name, each)
		}
	}
}

// variants changes one place in every way that its type suggests: at and beyond each bound, to another type,
// left out and repeated.
func (d drawing) variants(field spec.Field, place string) []drawing {
	own := d.write(field, place)
	texts := []string{own, "null", "true", "1", `"1"`, "[]", "{}"}
	if field.Name != "" {
		texts = append(texts, absent, own+","+quote(field.Name)+":"+own, own+","+quote(strings.ToUpper(field.Name))+":"+own)
	}
	var lengths []int
	switch s := d.shapeOf(field); {
	case s.scalar != nil:
		texts = append(texts, aroundBounds(*s.scalar)...)
	case s.listOf != nil && field.Max == 0:
		lengths = []int{max(field.Min-1, 0), field.Min, 1, 65}
	case s.listOf != nil:
		lengths = []int{max(field.Min-1, 0), field.Min, field.Max, field.Max + 1}
	case s.roleMap != nil:
		lengths = []int{1, 3, maxRoles, maxRoles + 1}
		value := d.write(*s.roleMap, element(place, 0))
		for _, name := range append(aroundBounds(d.formats.Scalars["role"]), d.at("role", ".roles[0]")) {
			texts = append(texts, strings.TrimSuffix(own, "}")+","+name+":"+value+"}")
		}
	default:
		for _, name := range []string{`""`, `"\n\u00e9"`, quote(strings.Repeat("x", 2000))} {
			texts = append(texts, "{"+name+":0,"+own[1:])
		}
	}
	var all []drawing
	for _, text := range texts {
		all = append(all, d.with(place, text))
	}
	for _, length := range lengths {
		all = append(all, d.sized(place, length))
	}
	return all
}

func aroundBounds(scalar spec.Scalar) []string {
	if scalar.Base == "bool" {
		return []string{"false", "0", `"true"`}
	}
	if scalar.Base == "integer" {
		texts := []string{"-0", "1.0", "1e0", "1E+0", "1e-0", "18446744073709551617"}
		for _, n := range []int64{scalar.Min - 1, scalar.Min, scalar.Max - 1, scalar.Max, scalar.Max + 1, scalar.Max + 1<<32} {
			texts = append(texts, strconv.FormatInt(n, 10))
		}
		return texts
	}
	repeated := func(s string, n int64) string { return strings.Repeat(s, int(max(n, 0))) }
	least := max(scalar.Min, 1)
	var values []string
	switch {
	case scalar.Enum != nil:
		first := scalar.Enum[0]
		values = slices.Concat(scalar.Enum, []string{"", strings.ToUpper(first), strings.ToLower(first), first[1:], first + " "})
	case scalar.Base == "hex":
		for _, n := range []int64{least - 2, least - 1, least, least + 1, scalar.Max, scalar.Max + 2} {
			values = append(values, repeated("a", n))
		}
		values = append(values, "A"+repeated("0", least-1), repeated("0", least-1)+"g", repeated("0", least-2)+"é")
	default:
		values = []string{
			repeated("x", least-1), repeated("x", least), repeated("x", scalar.Max), repeated("x", scalar.Max+1),
			repeated(`"`, scalar.Max), `\`, ` <A&/~ `, "a:b", "a" + scalar.Without, "a\x7f", "é",
		}
	}
	for i, value := range values {
		values[i] = quote(value)
	}
	return values
}
