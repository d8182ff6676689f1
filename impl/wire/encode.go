package wire

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Encode returns the canonical JSON of body. It checks nothing: [Sign] and [Parse] do.
func Encode(body Body) []byte { return body.encode(make([]byte, 0, 1024)) }

var escaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func appendString[S ~string](b []byte, value S) []byte {
	s := string(value)
	if strings.IndexByte(s, '"') >= 0 || strings.IndexByte(s, '\\') >= 0 {
		s = escaper.Replace(s)
	}
	return append(append(append(b, '"'), s...), '"')
}

func appendInteger[I int | int64](b []byte, n I) []byte { return strconv.AppendInt(b, int64(n), 10) }

func appendBool(b []byte, value bool) []byte { return strconv.AppendBool(b, value) }

func appendList[E any](b []byte, list []E, each func([]byte, E) []byte) []byte {
	b = append(b, '[')
	for _, element := range list {
		b = append(each(b, element), ',')
	}
	return closeWith(b, ']')
}

func appendMap[E any](b []byte, members map[string]E, each func([]byte, E) []byte) []byte {
	b = append(b, '{')
	for _, key := range slices.Sorted(maps.Keys(members)) {
		b = append(each(append(appendString(b, key), ':'), members[key]), ',')
	}
	return closeWith(b, '}')
}

// closeWith ends a list or object whose members were each followed by a comma.
func closeWith(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}
