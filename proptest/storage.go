package proptest

import (
	"github.com/tac/tac/proptest/internal/crash"
	"github.com/tac/tac/proptest/internal/stores"
)

// Postgres is the one property that needs a server, and is not run without one.
const Postgres = "postgres"

// storageProperties are about what reaches the disk, and what comes back from it.
var storageProperties = []property{
	listed("log", "Each implementation of the log keeps the contract of package storage.", stores.Logs),
	listed("folder", "A store is made whole or not at all, is migrated, and is refused untouched if it is not sound.", stores.Opening),
	listed("calls", "Messages are decided in order and within their limits, and calls that wait share a commit.", stores.Calling),
	listed("publishing", "The archive is a copy of the log, on disk, and never loses a whole line.", stores.Publishing),
	listed("dispatching", "No failure, rival or damage at any moment of a dispatch lets an effect pass.", stores.Dispatching),
	listed("integers", "The paper's sink does exactly what a command says, once, or nothing.", stores.Integers),
	listed("audit", "The audit passes a true archive, and names the first bad record of any other.", stores.Auditing),
	listed("sealing", "A dispatcher goes on only from a snapshot that its consumer has verified and signed.", stores.Sealing),
	listed("pruning", "A pruned store answers as before, and drops only what a segment holds.", stores.Pruning),
	listed("checking", "Damage to either copy is named, and no backup or export succeeds on it.", stores.Checking),
	listed("restoring", "A restored store knows of every effect, or is not made.", stores.Restoring),
	listed("repairing", "A store is rebuilt from what its copies hold together, and what cannot be kept withholds its claims.", stores.Repairing),
	listed(Postgres, "On PostgreSQL the log keeps its contract, a lost answer is found out, and a lost commit is restored.", stores.Postgres),
	plansProperty,
	recoveryProperty,
	whole(listed("crash-points", "A kill at any write or sync tears no commit, loses no record and repeats no effect.", crash.Survives)),
	listed("sync-before-answer", "No answer and no effect comes before its sync.", crash.SyncsFirst),
}
