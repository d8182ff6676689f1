package proptest

import "github.com/tac/tac/proptest/internal/crash"

// storageProperties are about what reaches the disk, and what comes back from it.
var storageProperties = []property{
	plansProperty,
	recoveryProperty,
	whole(listed("crash-points", "A kill at any write or sync tears no commit, loses no record and repeats no effect.", crash.Survives)),
	listed("sync-before-answer", "No answer and no effect comes before its sync.", crash.SyncsFirst),
}
