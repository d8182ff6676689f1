package policy

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text is a string in a call, with the key under which it stands.
type Text struct {
	Key, Value string

	place Fingerprint // stands for the keys and indexes that lead to it
}

// The last words, in the singular, of the keys that name paths, of those that name folders, and of those whose values are no
// paths whatever they look like.
var (
	pathWords   = strings.Fields("path file dir directory directorie folder source src destination dest dst cwd root target output")
	folderWords = strings.Fields("dir directory directorie folder cwd root")
	proseWords  = strings.Fields("content text body message description title prompt comment str string code script pattern query querie")
)

// stem takes the plural and "name" off a key.
func stem(key string) string {
	for _, ending := range []string{"s", "name"} {
		if at := max(len(key)-len(ending), 0); strings.EqualFold(key[at:], ending) {
			key = key[:at]
		}
	}
	return strings.TrimRight(key, "_-")
}

// lastWord returns "text" for new_text, oldText and NEW_TEXT.
func lastWord(key string) string {
	if before := strings.TrimRightFunc(key, unicode.IsUpper); before != key {
		return strings.ToLower(key[len(before):])
	}
	before := strings.TrimRightFunc(key, unicode.IsLower)
	if first, size := utf8.DecodeLastRuneInString(before); unicode.IsUpper(first) {
		before = before[:len(before)-size]
	}
	return strings.ToLower(key[len(before):])
}

// endsIn goes by a key's last letters, so that it knows workdir, and takes profile for a file. It is only for showing the
// rules more. Whatever shows them less goes by [lastWord].
func endsIn(words []string, key string) bool {
	key = strings.ToLower(stem(key))
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(key, word) })
}

func namesPath(key string) bool { return endsIn(pathWords, key) }

func namesProse(key string) bool {
	return slices.Contains(proseWords, strings.TrimSuffix(lastWord(key), "s"))
}

// named reports whether the string's key leaves no doubt that it is a path.
func (t Text) named() bool {
	return slices.Contains(pathWords, lastWord(stem(t.Key))) || pathKey.MatchString(t.Key)
}

// IsPath reports whether the string is a path by its key or by its looks.
func (t Text) IsPath() bool {
	switch _, isURI := afterScheme(t.Value); {
	case isURI || namesPath(t.Key) || t.named():
		return true
	case namesProse(t.Key):
		return false
	case strings.Contains(t.Value, "/../"): // Whatever comes before it may be taken back.
		return true
	}
	return t.plausible() && (strings.ContainsAny(t.Value[:1], "/~.") || strings.Contains(t.Value, "/."))
}

// plausible reports whether the string could be the name of a file.
func (t Text) plausible() bool {
	return t.Value != "" && len(t.Value) <= longestPath && !strings.Contains(t.Value, "\n") && !isWeb(t.Value) && !namesProse(t.Key)
}

// join returns each of inner below the string, if that is a folder. Folders under one key lie beside each other.
func (t Text) join(inner []Text) (joined []Text) {
	if !endsIn(folderWords, t.Key) {
		return nil
	}
	for _, name := range inner {
		if name.Key != t.Key {
			joined = append(joined, Text{Key: name.Key, Value: t.Value + "/" + name.Value})
		}
	}
	return joined
}

// maxTexts bounds the strings of one call that are resolved as paths.
const maxTexts = 100_000

// finder collects a call's paths, and the wider set of strings that the check on the gateway's own files reads.
type finder struct {
	paths, texts []Text
	names        []string // those under the key "name" that count as no path
	count        int
	seen         map[Text]bool
}

// note takes in a string, and reports whether it counts as a path.
func (f *finder) note(t Text, guess bool) bool {
	isPath := t.IsPath() || guess && t.plausible()
	if !isPath && strings.EqualFold(strings.TrimSuffix(t.Key, "s"), "name") && t.plausible() && len(f.names) < maxTexts {
		f.names = append(f.names, t.Value)
	}
	bare := Text{Key: t.Key, Value: t.Value}
	if !isPath && (!strings.ContainsAny(t.Value, "/~") || f.seen[bare]) {
		return false
	}
	if f.count++; f.count > maxTexts {
		return isPath
	}
	if isPath {
		f.paths = append(f.paths, t)
	}
	if f.seen == nil {
		f.seen = map[Text]bool{}
	}
	if !f.seen[bare] {
		f.texts, f.seen[bare] = append(f.texts, bare), true
	}
	return isPath
}

// take returns the paths that were found since it was last called, and the strings that a server may join to a folder.
func (f *finder) take() (paths, inner []Text) {
	for _, name := range f.names {
		inner = append(inner, Text{Key: "name", Value: name})
	}
	for _, path := range f.paths {
		if !filepath.IsAbs(path.Value) {
			inner = append(inner, path)
		}
	}
	paths, f.paths, f.names = f.paths, nil, nil
	return paths, inner
}
