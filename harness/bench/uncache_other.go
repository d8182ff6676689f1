//go:build !linux

package bench

import "errors"

func uncache(string) error { return errors.ErrUnsupported }
