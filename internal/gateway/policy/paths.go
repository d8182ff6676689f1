package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Places is what a server resolves paths against.
type Places struct {
	// Arguments are the folders in the server's command, and Roots all that the client has ever given it. A server may
	// skip a root or keep a former one, so a relative path is read under each.
	Arguments, Roots []string
	Working, Home    string

	files fileSystem // nil stands for the host's
}

func (p Places) disk() disk { return disk{cmp.Or[fileSystem](p.files, host{})} }

// Resolved is where a call's paths lead.
type Resolved struct {
	// Paths is what the rules see: every reading of every path.
	Paths []string
	// Names has, for each of [Call.Paths], its cleaned text and its readings, sorted.
	Names [][]string
	// InputPaths holds the readings of the paths in a later input.
	InputPaths []string
	// Files is what a person is shown: where the readings end. It leaves out a string that is only guessed to be a path,
	// unless there is such a file.
	Files []string
}

// Resolve reads a call's paths in every way that some server would.
func (p Places) Resolve(call Call) (r Resolved) {
	for i, text := range slices.Concat(call.Paths, call.inputPaths) {
		// The protocol's own methods take URIs, so no server reads these as plain names.
		asURI := call.Method != ToolCall && strings.HasPrefix(text.Value, "file:///")
		read := func(texts []Text) (readings []string) {
			for _, t := range texts {
				for _, route := range p.routes(t.Value, p.bases, asURI) {
					if readings = append(readings, route.readings...); text.IsPath() || p.disk().has(route.end) {
						r.Files = append(r.Files, route.end)
					}
				}
			}
			r.Paths = append(r.Paths, readings...)
			return readings
		}
		if readings := read(append(text.join(call.inner), text)); i < len(call.Paths) {
			r.Names = append(r.Names, distinct(append(readings, text.Name())))
		} else {
			r.InputPaths = append(r.InputPaths, readings...)
		}
		r.InputPaths = append(r.InputPaths, read(text.join(call.inputInner))...)
	}
	r.Paths, r.InputPaths, r.Files = distinct(r.Paths), distinct(r.InputPaths), distinct(r.Files)
	return r
}

// Name returns the path as it is written, cleaned.
func (t Text) Name() string { return filepath.Clean(t.Value) }

// distinct sorts paths and drops repeats. It makes them valid UTF-8, so that they come back from JSON as they are.
func distinct(paths []string) []string {
	for i, path := range paths {
		paths[i] = strings.ToValidUTF8(path, "\uFFFD")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Readings gives all that any server might take a string for, under the working folder too. If one could not be followed
// to its end, and so may lead anywhere, it is tooDeep.
func (p Places) Readings(text string) (readings []string, tooDeep bool) {
	for _, route := range p.routes(text, func(string) []string { return p.Folders() }, false) {
		readings, tooDeep = append(readings, route.readings...), tooDeep || route.tooDeep
	}
	return readings, tooDeep
}

// Folders lists every folder under which a relative path may be read.
func (p Places) Folders() []string {
	return distinct(slices.Concat(p.Roots, p.Arguments, []string{p.Working}))
}

// bases returns the folders under which the rules read a relative path. Beside the folders that the server was given,
// its working folder counts only if the path's first name is there. Otherwise no relative path could pass an allow-list.
func (p Places) bases(path string) []string {
	given := slices.Concat(p.Roots, p.Arguments)
	first, _, _ := strings.Cut(filepath.Clean(path), "/")
	if len(given) == 0 || first != "." && p.disk().has(p.Working+"/"+first) {
		return append(given, p.Working)
	}
	return given
}

func (p Places) routes(text string, bases func(path string) []string, asURI bool) (routes []route) {
	for _, path := range p.spellings(text, asURI) {
		folders := []string{""}
		if !filepath.IsAbs(path) {
			folders = bases(path)
		}
		for _, folder := range folders {
			// Some servers first take out each "..", and others leave that to the system.
			whole := folder + "/" + path
			if routes = append(routes, p.disk().follow(filepath.Clean(whole))); strings.Contains(path, "..") {
				routes = append(routes, p.disk().follow(whole))
			}
		}
	}
	return routes
}

// spellings returns the plain paths that servers make of a string.
func (p Places) spellings(text string, asURI bool) (paths []string) {
	plain := uriPaths(text)
	if !asURI {
		plain = append(plain, text, strings.TrimSpace(text))
	}
	for _, path := range plain {
		untilNull, _, _ := strings.Cut(path, "\x00")
		for _, path := range []string{path, untilNull} {
			expanded := p.Expand(path)
			if paths = append(paths, expanded); expanded != path && p.mayBePlain(path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// mayBePlain reports whether a path that starts with ~ could lead anywhere in a server that does not expand it.
func (p Places) mayBePlain(path string) bool {
	return strings.Contains(path, "..") || slices.ContainsFunc(p.Folders(), func(folder string) bool { return p.disk().has(folder + "/~") })
}

// Expand replaces a leading ~ by the home folder.
func (p Places) Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return p.Home + path[1:]
	}
	return path
}

// Root returns the folder that a client's root or a server's argument names: as it is written and, if that differs,
// without links. A server may take ".." from either.
func (p Places) Root(uri string) []string {
	if rest, isURI := afterScheme(uri); isURI {
		uri = nodePath(rest)
	}
	if uri = p.Expand(uri); !filepath.IsAbs(uri) {
		uri = p.Working + "/" + uri
	}
	return slices.Compact([]string{filepath.Clean(uri), p.disk().follow(filepath.Clean(uri)).end})
}
