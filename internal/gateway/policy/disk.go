package policy

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"
)

// No system follows more links, or takes a longer path or name.
const mostLinks, longestPath, longestName = 64, 4096, 255

// fileSystem is what it takes to resolve a path.
type fileSystem interface {
	// look returns the target of a link, and whether anything has that path.
	look(path string) (target string, exists bool)
	// list returns the names in a folder, or none if it cannot be read.
	list(folder string) []string
}

// host is the operating system's file system.
type host struct{}

func (host) look(path string) (string, bool) {
	target, err := os.Readlink(path)
	return target, err == nil || errors.Is(err, syscall.EINVAL)
}

func (host) list(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // It returns the entries that it could read.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// disk follows paths through a file system.
type disk struct{ fileSystem }

func (d disk) has(path string) bool {
	_, exists := d.look(path)
	return exists
}

// route is the way of one absolute path through the file system.
type route struct {
	// readings holds the path as it is given, as it stands at each link, and as it ends.
	readings []string
	end      string
	// tooDeep says that it goes on in a folder so deep that the system does not tell whether the next name is a link.
	// A server may still get there by a short path, through links or from its working folder.
	tooDeep bool
}

// Resolve follows the symbolic links in an absolute path, also where its end does not exist yet.
func Resolve(path string) string { return disk{host{}}.follow(path).end }

func (d disk) follow(path string) route {
	readings, resolved, rest := []string{filepath.Clean(path)}, "/", path
	caseless, existing := false, "/" // existing is the part of resolved that exists
	var tooDeep bool
	for links := 0; rest != "" && len(resolved) < longestPath; {
		var name string
		if name, rest, _ = strings.Cut(rest, "/"); name == "" {
			continue
		}
		name = d.spelt(resolved, name, &caseless)
		next := filepath.Join(resolved, name)
		if len(next) >= unix.PathMax && existing == resolved && utf8.RuneCountInString(name) <= longestName {
			tooDeep = true
		}
		target, exists := d.look(next)
		if target == "" || links == mostLinks {
			if resolved = next; exists {
				existing = next
			}
			continue
		}
		if readings = append(readings, filepath.Join(next, rest)); filepath.IsAbs(target) {
			resolved, existing = "/", "/"
		}
		rest, links = target+"/"+rest, links+1
	}
	end := filepath.Join(resolved, rest)
	if readings = append(readings, end, norm.NFC.String(end)); caseless {
		// The last name, and any that is yet to be made, will also be found in lower case.
		if existing == end {
			existing = filepath.Dir(end)
		}
		if free, inside := strings.CutPrefix(end, existing); inside {
			readings = append(readings, existing+strings.ToLower(free))
		}
	}
	return route{slices.Compact(readings), end, tooDeep}
}

// spelt returns the folder's own spelling of a name: in another case if the system ignores case, or in another of Unicode's
// forms, as some servers look for. Where it can tell, it notes in caseless whether the system ignores case.
func (d disk) spelt(folder, name string, caseless *bool) string {
	otherCase := strings.ToUpper(name)
	if otherCase == name {
		otherCase = strings.ToLower(name)
	}
	exists := d.has(filepath.Join(folder, name))
	if exists && otherCase != name {
		*caseless = d.has(filepath.Join(folder, otherCase))
	}
	if exists && !*caseless || !exists && !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return name
	}
	entries := d.list(folder)
	if slices.Contains(entries, name) {
		if otherCase != name && slices.Contains(entries, otherCase) { // The other case is another file.
			*caseless = false
		}
		return name
	}
	for _, entry := range entries {
		a, b := norm.NFC.String(entry), norm.NFC.String(name)
		if a == b || exists && strings.EqualFold(a, b) {
			return entry
		}
	}
	return name
}
