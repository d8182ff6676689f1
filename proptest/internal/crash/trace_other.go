//go:build !linux

package crash

func trace(task, string, int) ([]event, error) { return nil, ErrUnavailable }
