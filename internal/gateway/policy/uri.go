package policy

import (
	"net/url"
	"strings"
)

// afterScheme returns what follows "file:" in a URI as Node reads it: without the space around it, and without any tab
// or line end.
func afterScheme(text string) (rest string, isURI bool) {
	const scheme = "file:"
	text = strings.TrimFunc(text, isBlank)
	if strings.HasPrefix(text, "f") || strings.HasPrefix(text, "F") { // Most strings are no URI, and need not be copied.
		text = lineEnds.Replace(text)
	}
	if len(text) <= len(scheme) || !strings.EqualFold(text[:len(scheme)], scheme) {
		return "", false
	}
	return text[len(scheme):], true
}

var lineEnds = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func isBlank(r rune) bool { return r <= ' ' }

func isWeb(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// uriPaths returns the paths that servers take a URI for, or nil if the text is none. A scheme of a server's own may name
// files as well as file: does.
func uriPaths(text string) []string {
	rest, isURI := afterScheme(text)
	if scheme, after, found := strings.Cut(text, "://"); !isURI && found && !strings.Contains(scheme, "/") {
		return []string{nodePath("//" + lineEnds.Replace(strings.TrimRightFunc(after, isBlank))), after, unescape(after)}
	} else if !isURI {
		return nil
	}
	stripped := strings.TrimPrefix(rest, "//") // Many servers only cut off the scheme.
	paths := []string{nodePath(rest), stripped, unescape(stripped)}
	if uri, err := url.Parse(text); err == nil {
		paths = append(paths, uri.Path+uri.Opaque, uri.Path+unescape(uri.Opaque))
	}
	return paths
}

// nodePath follows the URL standard, in which a backslash is a slash and every path starts at the root.
func nodePath(rest string) string {
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	rest = strings.ReplaceAll(rest, `\`, "/")
	if hostAndPath, hasHost := strings.CutPrefix(rest, "//"); hasHost {
		_, rest, _ = strings.Cut(hostAndPath, "/")
	}
	return "/" + unescape(rest)
}

// unescape leaves an escape that is not valid as it is, as Python does.
func unescape(text string) string {
	parts := strings.Split(text, "%")
	for i := 1; i < len(parts); i++ {
		parts[i] = "%" + parts[i]
		if plain, err := url.PathUnescape(parts[i]); err == nil {
			parts[i] = plain
		}
	}
	return strings.Join(parts, "")
}
