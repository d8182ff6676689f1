package proptest

import (
	"context"

	"github.com/tac/tac/proptest/internal/crash"
	"github.com/tac/tac/proptest/internal/stores"
)

// storageProperties are about what reaches the disk, and what comes back from it.
var storageProperties = []property{
	listed("log", "Each implementation of the log keeps the contract of package storage.", stores.Logs),
	recoveryProperty,
	traced("crash-points", "A kill at any write or sync tears no commit and repeats no effect.", "kills", crash.Survives),
	traced("sync-before-answer", "No answer and no effect comes before its sync.", "system calls", crash.SyncsFirst),
}

func traced(name, claim, unit string, count func(context.Context) (int, error)) property {
	return property{name: name, claim: claim, run: func(ctx context.Context, _ Options, result *Result) (err error) {
		result.Unit = unit
		result.Cases, err = count(ctx)
		return err
	}}
}
