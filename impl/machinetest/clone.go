package machinetest

import (
	"reflect"
	"unsafe"

	"github.com/tac/tac/impl/gate"
	"github.com/tac/tac/impl/internal/machine"
	"github.com/tac/tac/impl/wire"
)

var (
	historyType = reflect.TypeFor[machine.History]()
	keyType     = reflect.TypeFor[*wire.PublicKey]()
	gateType    = reflect.TypeFor[*gate.Gate]()
)

// Clone returns a copy that changes independently. It works by reflection, so it also copies a field that is added later.
// The two share what is immutable: gates, keys, and the provisioning behind its atomic pointer. An [Input] that has
// been checked with a key of one is therefore not checked again by the other.
func (m *Machine) Clone() *Machine {
	clone := &Machine{Machine: m.Machine, Log: m.Log, digests: m.digests}
	c := copier{reflect.ValueOf(machine.History(clone.history)), map[address]reflect.Value{}}
	c.separate(reflect.ValueOf(&clone.Machine).Elem())
	return clone
}

type address struct {
	at unsafe.Pointer
	of reflect.Type
}

type copier struct {
	history reflect.Value
	copies  map[address]reflect.Value
}

// field returns a field of an addressable struct, exported or not.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

// note records where a value and the structs inside it are copied to, since a list points into its owner.
func (c copier) note(original, copied reflect.Value) {
	c.copies[address{original.Addr().UnsafePointer(), original.Type()}] = copied.Addr()
	for i := 0; original.Kind() == reflect.Struct && i < original.NumField(); i++ {
		if original.Field(i).Kind() == reflect.Struct {
			c.note(field(original, i), field(copied, i))
		}
	}
}

// separated returns a deep copy of a value that may not be addressable.
func (c copier) separated(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	c.separate(copied)
	return copied
}

// separate turns a shallow copy into a deep one.
func (c copier) separate(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if k := v.Field(i).Kind(); k >= reflect.Array && k != reflect.String {
				c.separate(field(v, i))
			}
		}
	case kind == reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() >= reflect.Array; i++ {
			c.separate(v.Index(i))
		}
	case v.IsZero() || v.Type() == keyType || v.Type() == gateType:
	case v.Type() == historyType:
		v.Set(c.history)
	case kind == reflect.Pointer:
		copied, known := c.copies[address{v.UnsafePointer(), v.Type().Elem()}]
		if !known {
			copied = reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			c.note(v.Elem(), copied.Elem())
			c.separate(copied.Elem())
		}
		v.Set(copied)
	case kind == reflect.Interface:
		v.Set(c.separated(v.Elem()))
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			c.separate(v.Index(i))
		}
	case kind == reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, c.separated(value))
		}
		v.Set(copied)
	}
}
