package machinetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Digest stands for a state.
type Digest [sha256.Size]byte

// digests remembers those of the immutable values behind atomic pointers.
type digests map[unsafe.Pointer]Digest

// orderOnly names the fields that tell only in which order things happened: places in the log, and in the cache.
var orderOnly = map[string][]string{
	"machine.Machine": {"head"}, "machine.episode": {"first", "last"},
	"machine.cache": {"generation", "recent"}, "machine.cached": {"generation"}, "list.Element": {"next", "prev", "list"},
}

// Digest covers every field of the machine, by reflection, but for those that tell only the order of events. Episodes
// that are not in memory are not covered.
func (m *Machine) Digest() Digest {
	return sha256.Sum256(m.digests.append(nil, reflect.ValueOf(m.Machine)))
}

var coveredFields sync.Map // of []int, by reflect.Type

func covered(t reflect.Type) []int {
	if known, ok := coveredFields.Load(t); ok {
		return known.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		if !slices.Contains(orderOnly[t.String()], t.Field(i).Name) {
			fields = append(fields, i)
		}
	}
	coveredFields.Store(t, fields)
	return fields
}

func (d digests) append(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Func:
	case reflect.Bool:
		b = append(b, map[bool]byte{true: 1}[v.Bool()])
	case reflect.String:
		b = append(binary.AppendUvarint(b, uint64(v.Len())), v.String()...)
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() || v.Type() == keyType {
			return append(b, 0)
		}
		b = d.append(append(b, 1), v.Elem())
	case reflect.Slice, reflect.Array:
		b = binary.AppendUvarint(b, uint64(v.Len()))
		for i := range v.Len() {
			b = d.append(b, v.Index(i))
		}
	case reflect.Map:
		var pairs [][]byte
		for key, value := range v.Seq2() {
			pairs = append(pairs, d.append(d.append(nil, key), value))
		}
		slices.SortFunc(pairs, bytes.Compare)
		b = append(binary.AppendUvarint(b, uint64(len(pairs))), slices.Concat(pairs...)...)
	case reflect.Struct:
		if v.Type().PkgPath() == "sync/atomic" {
			return d.appendAtomic(b, v)
		}
		for _, i := range covered(v.Type()) {
			b = d.append(b, v.Field(i))
		}
	default:
		if v.CanInt() {
			return binary.AppendVarint(b, v.Int())
		}
		b = binary.AppendUvarint(b, v.Uint())
	}
	return b
}

func (d digests) appendAtomic(b []byte, v reflect.Value) []byte {
	loaded := reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).MethodByName("Load").Call(nil)[0]
	if loaded.Kind() != reflect.Pointer {
		return d.append(b, loaded)
	}
	digest, known := d[loaded.UnsafePointer()]
	if !known {
		digest = sha256.Sum256(d.append(nil, loaded))
		d[loaded.UnsafePointer()] = digest
	}
	return append(b, digest[:]...)
}
