// Package access lets this module's packages share a method that no other program can call.
package access

// Key is that method's argument. No other module can name this type, or write a value of it.
type Key struct{ _ struct{} }
