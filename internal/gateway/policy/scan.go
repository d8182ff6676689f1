package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tac/tac/internal/jsonobject"
)

// Fingerprint stands for a JSON value, whatever its layout and the order of its keys.
type Fingerprint [sha256.Size]byte

// fold gives the same text for keys that some JSON reader takes for one.
func fold(key string) string {
	key, _, _ = strings.Cut(key, "\x00")
	return strings.ToLower(strings.ToUpper(key))
}

// Members reads an object in which no two keys differ only in case, and the known keys are spelt exactly.
func Members(text []byte, known ...string) (jsonobject.Members, error) {
	members, err := jsonobject.Parse(text)
	if err != nil {
		return nil, err
	}
	spelt := spellings{}
	for _, key := range known {
		spelt[fold(key)] = key
	}
	for key := range members {
		if !slices.Contains(known, key) {
			if err := spelt.add(key); err != nil {
				return nil, err
			}
		}
	}
	return members, nil
}

type spellings map[string]string

func (s spellings) add(key string) error {
	if other, taken := s[fold(key)]; taken {
		return fmt.Errorf("the keys %.40q and %.40q may be read as one", other, key)
	}
	s[fold(key)] = key
	return nil
}

// scanner computes the fingerprint of valid JSON. It builds none of it, so a call of many small objects needs little memory.
type scanner struct {
	*json.Decoder
	// number gives the text that counts for a number.
	number func(json.Number) string
	// text is given each string, and reports whether to leave it out of the fingerprint.
	text func(Text) bool
}

func asWritten(n json.Number) string { return string(n) }

// byValue is the same for all spellings of a number. Integers are exact to 64 bits, and other numbers to a float's precision.
func byValue(n json.Number) string {
	rounded, _ := n.Float64() // The scanner has checked its range.
	if size := math.Abs(rounded); size >= 1<<53 && size <= 1<<64 && len(n) < 100 {
		if exact, ok := new(big.Rat).SetString(string(n)); ok && exact.IsInt() {
			return exact.RatString()
		}
	}
	return strconv.FormatFloat(rounded+0, 'f', -1, 64) // Adding 0 turns -0 into 0.
}

func (s *scanner) scan(text []byte) (Fingerprint, error) {
	s.Decoder = json.NewDecoder(bytes.NewReader(text))
	s.UseNumber()
	return s.value("", Fingerprint{})
}

func below(place Fingerprint, step string) Fingerprint {
	return sha256.Sum256(append(place[:], step...))
}

// value reads the next value, which stands under key or in a list that does.
func (s *scanner) value(key string, place Fingerprint) (sum Fingerprint, err error) {
	token, err := s.Token()
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			sum, err = s.object(key, place)
		} else {
			sum, err = s.list(key, place)
		}
		_, _ = s.Token() // The text is valid, so this is the closing bracket.
		return sum, err
	case string:
		if s.text(Text{Key: key, Value: token, place: place}) {
			return Fingerprint{}, nil
		}
		return sha256.Sum256([]byte(`"` + token)), nil
	case json.Number:
		if _, err := number(token); err != nil {
			return Fingerprint{}, err
		}
		return sha256.Sum256([]byte(s.number(token))), nil
	}
	return sha256.Sum256(fmt.Append(nil, token)), err
}

func (s *scanner) list(key string, place Fingerprint) (Fingerprint, error) {
	sum := sha256.Sum256([]byte("["))
	for i := 0; s.More(); i++ {
		element, err := s.value(key, below(place, strconv.Itoa(i)))
		if err != nil {
			return Fingerprint{}, err
		}
		sum = sha256.Sum256(append(sum[:], element[:]...))
	}
	return sum, nil
}

func (s *scanner) object(outer string, place Fingerprint) (Fingerprint, error) {
	var members []string
	spelt := spellings{}
	for s.More() {
		token, _ := s.Token() // The text is valid, so this is a key.
		key, _ := token.(string)
		if err := spelt.add(key); err != nil {
			return Fingerprint{}, err
		}
		// A key can be a path too, as in {"files": {"a.txt": "hello"}}. Its last name is kept, to tie it to its value.
		if strings.ContainsAny(key, "./") && namesPath(outer) {
			if last := filepath.Base(filepath.Clean(key)); s.text(Text{Key: outer, Value: key, place: below(below(place, `"`+last), "key")}) {
				key = last
			}
		}
		sum, err := s.value(key, below(place, `"`+key))
		if err != nil {
			return Fingerprint{}, err
		}
		sum = sha256.Sum256(append(sum[:], key...))
		members = append(members, string(sum[:]))
	}
	slices.Sort(members)
	return sha256.Sum256([]byte("{" + strings.Join(members, ""))), nil
}
