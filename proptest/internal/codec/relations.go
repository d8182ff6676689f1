package codec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tac/tac/proptest/internal/check"
)

// relations lists the cases that change several fields together. Each runs with all flags set and with none,
// because a rule binds a disabled grant and a plan without admission too.
func relations(all kinds) []check.Case {
	var cases []check.Case
	add := func(name, kind string, vary func(drawing) []drawing) {
		for _, flags := range []bool{true, false} {
			cases = append(cases, pure(fmt.Sprintf("%s: %s, flags %t", kind, name, flags), func() error {
				d := all.draw(kind)
				d.flags = flags
				return holdAll(vary(d))
			}))
		}
	}
	for _, t := range all {
		if t.Prefix != "" {
			add("another schema", t.Kind, all.otherSchemas)
		}
	}
	add("another event id", "request", otherEventIDs)
	add("another event id", "receipt", otherEventIDs)
	add("a key id twice", "grants", repeatedInGrants("text", ".key_id"))
	add("a key twice", "grants", repeatedInGrants("public_key", ".public_key"))
	add("names that may repeat", "grants", harmlessRepeats)
	for _, grant := range grantPlaces {
		add("key lengths of "+grant, "grants", keyLengths(grant+".algorithm", grant+".public_key"))
	}
	add("key lengths", "series", keyLengths(".ingress_algorithm", ".ingress_key"))
	add("a role twice", "series", repeatedRoles)
	add("a role twice", "plan", repeatedRoles)
	add("visits with other roles", "plan", otherRolesInVisits)
	add("partial proposals", "plan", partialProposals)
	add("the order of roles", "plan", awkwardRoles)
	add("the order of roles", "takeover", awkwardRoles)
	return cases
}

func (all kinds) otherSchemas(d drawing) []drawing {
	varied := []drawing{
		d.with(".schema", quote(d.Prefix+"0")), d.with(".schema", quote(d.Prefix[:len(d.Prefix)-1])),
		d.with(".schema", quote(strings.ToLower(d.Prefix))),
	}
	for _, t := range all {
		varied = append(varied, d.with(".schema", quote(t.Prefix)))
	}
	return varied
}

func otherEventIDs(d drawing) (varied []drawing) {
	d = d.with(".episode", `"e:1"`).with(".visit", "10").with(".role", `"r"`)
	for id := range strings.FieldsSeq("e:1:10:r f:1:10:r E:1:10:r e:1:11:r e:1:010:r e:1:a:r e:1:10:s e:1:10:rr ee:1:10:r e:1:10") {
		varied = append(varied, d.with(".event_id", quote(id)))
	}
	return varied
}

var grantPlaces = []string{".agents[0]", ".agents[1]", ".observers[0]", ".observers[1]", ".approvers[0]", ".approvers[1]"}

func repeatedInGrants(typ, field string) func(drawing) []drawing {
	return func(d drawing) (varied []drawing) {
		for i, later := range grantPlaces {
			for _, earlier := range grantPlaces[:i] {
				repeated := d.with(later+field, d.at(typ, earlier+field))
				varied = append(varied, repeated, repeated.with(later+".key_epoch", "2"))
			}
		}
		return varied
	}
}

func harmlessRepeats(d drawing) []drawing {
	return []drawing{
		d.with(".agents[0].agent", `"a"`).with(".agents[1].agent", `"a"`).with(".observers[0].issuer", `"a"`),
		d.with(".observers[0].issuer", `"a"`).with(".observers[1].issuer", `"a"`),
		d.with(".agents[0].key_id", `"k"`).with(".agents[1].key_id", `"K"`),
		d.with(".agents[0].key_id", d.at("public_key", ".agents[1].public_key")),
		d.with(".agents[1].key_id", d.at("public_key", ".agents[0].public_key")),
		d.with(".agents[0].roles", `["b","a","b"]`),
	}
}

func keyLengths(algorithmPlace, keyPlace string) func(drawing) []drawing {
	return func(d drawing) (varied []drawing) {
		for _, algorithm := range slices.Sorted(maps.Keys(publicKeyBytes)) {
			size := publicKeyBytes[algorithm]
			for _, length := range []int{size - 1, size, size + 1} {
				varied = append(varied, d.with(algorithmPlace, quote(algorithm)).with(keyPlace, quote(strings.Repeat("5a", length))))
			}
		}
		return varied
	}
}

func repeatedRoles(d drawing) (varied []drawing) {
	d = d.with(".roles[0]", `"a"`).with(".roles[1]", `"b"`)
	for _, roles := range []string{`["a","a"]`, `["a","a","b"]`, `["a","b","a"]`, `["a","b","b"]`, `["b","a"]`} {
		varied = append(varied, d.with(".roles", roles))
	}
	return varied
}

func otherRolesInVisits(d drawing) (varied []drawing) {
	d = d.with(".roles[0]", `"a"`).with(".roles[1]", `"b"`).sized(".visits", 3)
	proposal := d.at("Proposal", ".visits[0][0]")
	for visit := range 3 {
		for _, roles := range []string{"a", "b", "a c", "c b", "a b c", "a B"} {
			values := map[string]string{}
			for role := range strings.FieldsSeq(roles) {
				values[role] = proposal
			}
			varied = append(varied, d.with(element(".visits", visit), sortedObject(values)))
		}
	}
	return varied
}

func partialProposals(d drawing) (varied []drawing) {
	for _, proposal := range []string{".visits[0][0]", ".visits[0][1]", ".visits[1][0]"} {
		bare := d
		for _, name := range admissionNeeds {
			varied = append(varied, d.with(proposal+"."+name, absent))
			bare = bare.with(proposal+"."+name, absent)
		}
		varied = append(varied, bare, bare.with(".shadow", fmt.Sprint(!d.flags)))
	}
	return varied
}

// awkwardRoles sort otherwise by letter, by number or once they are escaped, and one is the envelope's own key.
func awkwardRoles(d drawing) []drawing {
	d = d.sized(".roles", maxRoles)
	for i, role := range []string{"a", "A", "a ", `"`, "#", "9", "10", "signature"} {
		d = d.with(element(".roles", i), quote(role))
	}
	return []drawing{d}
}
