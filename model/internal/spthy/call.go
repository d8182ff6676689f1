package spthy

import (
	"regexp"
	"slices"
	"strings"
)

// call is the application of a function, as it is written.
type call struct {
	function string
	args     [][]token
}

// callAt reads f(x, y) or f{x}y at the start of tokens. The size is 0 if there is neither.
func callAt(tokens []token) (c call, size int) {
	if len(tokens) == 0 || !tokens[0].isWord() || !isApplied(tokens, 0) {
		return call{}, 0
	}
	size = 1 + bracketSize(tokens[1:])
	c = call{tokens[0].text, splitList(tokens[2:max(size-1, 2)])}
	if tokens[1].text == "{" {
		key := tokens[size : size+termSize(tokens[size:])]
		c.args, size = [][]token{tupleOf(c.args), key}, size+len(key)
	}
	return c, size
}

func (c call) tokens() []token {
	return slices.Concat(words(c.function, "("), joinList(c.args), words(")"))
}

func words(texts ...string) []token {
	tokens := make([]token, len(texts))
	for i, text := range texts {
		tokens[i].text = text
	}
	return tokens
}

// bracket is 1 for a token that opens a bracket of a term, and -1 for one that closes it.
func bracket(t token) int {
	return nesting(t) + map[string]int{"<": 1, ">": -1}[t.text]
}

// bracketSize counts the tokens of the bracket that starts tokens.
func bracketSize(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		if depth += bracket(t); depth <= 0 {
			return i + 1
		}
	}
	return len(tokens)
}

// termSize counts the tokens of the term, without infix operators, that starts tokens.
func termSize(tokens []token) int {
	if _, size := callAt(tokens); size > 0 {
		return size
	}
	if isSortMark(textAt(tokens, 0)) {
		return min(2, len(tokens))
	}
	if _, sorted := sortNames[textAt(tokens, 2)]; sorted && textAt(tokens, 1) == ":" {
		return 3
	}
	return bracketSize(tokens)
}

func splitList(tokens []token) (items [][]token) {
	start, depth := 0, 0
	for i, t := range tokens {
		if depth += bracket(t); depth == 0 && t.text == "," {
			items, start = append(items, tokens[start:i]), i+1
		}
	}
	if start < len(tokens) {
		items = append(items, tokens[start:])
	}
	return items
}

func joinList(items [][]token) (tokens []token) {
	for i, item := range items {
		if i > 0 {
			tokens = append(tokens, token{text: ","})
		}
		tokens = append(tokens, item...)
	}
	return tokens
}

// tupleOf writes items as one term. With no item, that is a constant.
func tupleOf(items [][]token) []token {
	switch len(items) {
	case 0:
		return words("'left out'")
	case 1:
		return items[0]
	}
	return slices.Concat(words("<"), joinList(items), words(">"))
}

// itemsOf undoes tupleOf.
func itemsOf(term []token) [][]token {
	if first := textAt(term, 0); first != "<" && first != "(" || bracketSize(term) < len(term) || len(term) < 3 {
		return [][]token{term}
	}
	items := splitList(term[1 : len(term)-1])
	if last := items[len(items)-1]; term[0].text == "<" || termSize(last) == len(last) {
		return append(items[:len(items)-1], itemsOf(last)...)
	}
	return [][]token{term}
}

func isConstant(term []token) bool { return len(term) == 1 && strings.HasPrefix(term[0].text, "'") }

// variableIn returns the name of the variable that a term is, or "".
func variableIn(term []token) string {
	if _, size := callAt(term); size > 0 || termSize(term) != len(term) || len(term) == 0 {
		return ""
	}
	if isSortMark(term[0].text) {
		term = term[1:]
	}
	if len(term) == 0 || !term[0].isWord() {
		return ""
	}
	return term[0].text
}

type protection uint8

const (
	signs protection = iota
	encrypts
	hashes // with or without a key
	opens
)

// primitive is what a function does for cryptography.
type primitive struct {
	protection
	// maker is the function itself, or the one whose results it verifies or opens.
	maker string
	// payload is the argument that holds the message. A hash covers all of its arguments.
	payload int
}

// cryptography is a theory's primitives, by function.
type cryptography struct {
	primitives map[string]primitive
	unary      map[string]bool
	// elsewhere holds the theory's text outside its rules and equations.
	elsewhere []token
}

var hashName = regexp.MustCompile(`(?i)mac|hash|kdf|prf|^h\d*$`)

// cryptography tells signatures and ciphers by their equations. A function without any is a hash if its name
// says so, or if a rule applies it to a tuple.
func (o Outline) cryptography() cryptography {
	c := cryptography{primitives: map[string]primitive{}, unary: map[string]bool{"h": true}}
	for _, name := range []string{"signing", "revealing-signing", "symmetric-encryption", "asymmetric-encryption"} {
		tokens, _ := lex(name, builtins[name].equations) // The text has no comment that could fail to end.
		c.readEquations(tokens)
	}
	for i := 0; i < len(o.rest); i++ {
		if o.rest[i].text == "equations" {
			i += indexOf(o.rest[i:], ":") + 1
			i += max(c.readEquations(o.rest[i:])-1, 0)
			continue
		}
		c.elsewhere = append(c.elsewhere, o.rest[i])
		if textAt(o.rest, i+1) == "/" {
			c.unary[o.rest[i].text] = textAt(o.rest, i+2) == "1"
		}
	}
	for _, claim := range slices.Concat(o.Lemmas, o.Restrictions) {
		c.elsewhere = append(c.elsewhere, claim.formula...)
	}
	for _, rule := range o.rules {
		for _, fact := range rule.facts() {
			for _, used := range c.calls(fact.args) {
				_, known := c.primitives[used.function]
				_, declared := c.unary[used.function]
				onTuple := slices.ContainsFunc(used.args, func(arg []token) bool { return len(itemsOf(arg)) > 1 })
				if !known && declared && len(used.args) > 0 && (onTuple || hashName.MatchString(used.function)) {
					c.primitives[used.function] = primitive{hashes, used.function, 0}
				}
			}
		}
	}
	return c
}

// readEquations reads a list of equations, and counts its tokens.
func (c cryptography) readEquations(tokens []token) (size int) {
	for {
		left, leftSize := callAt(tokens[size:])
		if size += leftSize; textAt(tokens, size) != "=" {
			return size
		}
		right := tokens[size+1 : size+1+termSize(tokens[size+1:])]
		c.readEquation(left, right)
		if size += 1 + len(right); textAt(tokens, size) != "," {
			return size
		}
		size++
	}
}

func (c cryptography) readEquation(left call, right []token) {
	same := func(a []token) func([]token) bool { return func(b []token) bool { return spell(a) == spell(b) } }
	for _, arg := range left.args {
		made, _ := callAt(arg)
		if at := slices.IndexFunc(made.args, same(right)); at >= 0 {
			if _, known := c.primitives[made.function]; !known {
				c.primitives[made.function] = primitive{encrypts, made.function, at}
			}
			c.primitives[left.function] = primitive{opens, made.function, 0}
			return
		}
		for at, message := range made.args {
			if checked := slices.IndexFunc(left.args, same(message)); checked >= 0 {
				c.primitives[made.function] = primitive{signs, made.function, at}
				c.primitives[left.function] = primitive{signs, made.function, checked}
				return
			}
		}
	}
}

// rewrite replaces each call, inner ones first, by what change returns for it, unless that is nil.
func (c cryptography) rewrite(tokens []token, change func(call) []token) (result []token) {
	for len(tokens) > 0 {
		found, size := callAt(tokens)
		if size == 0 {
			result, tokens = append(result, tokens[0]), tokens[1:]
			continue
		}
		if c.unary[found.function] && len(found.args) > 1 {
			found.args = [][]token{tupleOf(found.args)}
		}
		written, changed := tokens[:size], false
		for i, arg := range found.args {
			found.args[i] = c.rewrite(arg, change)
			changed = changed || spell(found.args[i]) != spell(arg)
		}
		if replacement := change(found); replacement != nil {
			written = replacement
		} else if changed {
			written = found.tokens()
		}
		result, tokens = append(result, written...), tokens[size:]
	}
	return result
}

func (c cryptography) calls(tokens []token) (found []call) {
	c.rewrite(tokens, func(one call) []token {
		found = append(found, one)
		return nil
	})
	return found
}
