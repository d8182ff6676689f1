package policy

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Text is a string in a call, with the key under which it stands.
type Text struct{ Key, Value string }

// pathWords are the endings of the keys that name paths, in the singular.
var pathWords = strings.Fields("path file filename dir directory directorie folder source src destination dest dst cwd root")

// IsPath reports whether the string is a file URI, or its key says that it is a path.
func (t Text) IsPath() bool {
	key := strings.TrimSuffix(strings.ToLower(t.Key), "s")
	isURI := len(t.Value) > 5 && strings.EqualFold(t.Value[:5], "file:")
	return isURI || slices.ContainsFunc(pathWords, func(word string) bool { return strings.HasSuffix(key, word) })
}

// Places is what a server resolves paths against.
type Places struct {
	// Arguments are the folders in the server's command, and Roots those that the client has given it since.
	Arguments, Roots []string
	Working, Home    string
}

// Paths gives every path in a call as the server would resolve it. Where servers differ, it gives each reading.
func (p Places) Paths(call Call) (paths []string) {
	for _, text := range call.Texts {
		if !text.IsPath() {
			continue
		}
		path := p.Expand(text.Value)
		var bases []string
		for _, folders := range [][]string{p.Roots, p.Arguments} {
			if len(folders) > 0 {
				bases = append(bases, baseOf(path, folders))
			}
		}
		if bases == nil {
			bases = []string{p.Working}
		}
		paths = append(paths, readings(path, bases)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Readings gives all that any server might take a string for.
func (p Places) Readings(text string) []string {
	return readings(p.Expand(text), slices.Concat(p.Roots, p.Arguments, []string{p.Working}))
}

// Expand turns a file URI or a leading ~ into a plain path.
func (p Places) Expand(path string) string {
	if uri, err := url.Parse(path); err == nil && uri.Scheme == "file" {
		return uri.Path + uri.Opaque
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		return p.Home + path[1:]
	}
	return path
}

// baseOf returns the first folder from which a relative path stays within the folders, or else the first of all.
func baseOf(path string, folders []string) string {
	for _, base := range folders {
		if slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(filepath.Join(base, path)+"/", folder+"/") }) {
			return base
		}
	}
	return folders[0]
}

// readings follows a path's links. Some servers first take out each "..", and a last link may be what is moved.
func readings(path string, bases []string) (all []string) {
	if filepath.IsAbs(path) {
		bases = []string{""}
	}
	for _, base := range bases {
		whole := base + "/" + path
		clean := filepath.Clean(whole)
		folder := Resolve(filepath.Dir(clean))
		all = append(all, filepath.Join(folder, filepath.Base(clean)), resolveFrom(folder, filepath.Base(clean)))
		if strings.Contains(path, "..") {
			all = append(all, Resolve(whole))
		}
	}
	return slices.Compact(all)
}

// Resolve follows the symbolic links in an absolute path, also where its end does not exist yet.
func Resolve(path string) string { return resolveFrom("/", path) }

func resolveFrom(resolved, rest string) string {
	const mostLinks, longestPath = 64, 4096 // No system goes further.
	for links := 0; rest != "" && len(resolved) < longestPath; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, onDisk(resolved, name))
		target, err := os.Readlink(next)
		switch {
		case err != nil || links == mostLinks:
			resolved = next
		case filepath.IsAbs(target):
			resolved, rest, links = "/", target+"/"+rest, links+1
		default:
			rest, links = target+"/"+rest, links+1
		}
	}
	return filepath.Join(resolved, rest)
}

// onDisk returns the entry of a folder that has this name in another of Unicode's forms, as some servers do, or the name.
func onDisk(folder, name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
		return name
	}
	if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
		return name
	}
	entries, _ := os.ReadDir(folder) // A folder that cannot be read has no such entry.
	for _, entry := range entries {
		if norm.NFC.String(entry.Name()) == norm.NFC.String(name) {
			return entry.Name()
		}
	}
	return name
}
