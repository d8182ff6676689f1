// Package folder names the files of a store's folder, and keeps a repair apart from those who use it.
package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// The files. The consumer's key pair is KeyPair with ".key" and ".pub".
const (
	Database      = "store.db"
	Remote        = "database.json" // takes the place of Database for a log on a server
	Archive       = "archive.jsonl"
	KeyPair       = "consumer"
	PrivateKey    = KeyPair + ".key"
	PublicKey     = KeyPair + ".pub"
	AdminToken    = "admin.token"
	ExecutorToken = "executor.token"
	lockFile      = "store.lock"
)

// The files that a gateway adds. The name of a key stands for two files, which end in ".key" and ".pub".
const (
	Policy = "policy.yaml"
	Tools  = "tools.json"

	RootKey     = "root"
	IngressKey  = "ingress"
	AgentKey    = "agent" // This name and the next two are also the keys' ids.
	ObserverKey = "observer"
	ApproverKey = "approver"
)

// GatewayFiles lists those files of a gateway that the log cannot replace. A store may lack any of them.
func GatewayFiles() (names []string) {
	for _, key := range []string{RootKey, AgentKey, IngressKey, ObserverKey, ApproverKey} {
		names = append(names, key+".key", key+".pub")
	}
	return append(names, Policy, Tools)
}

// Share marks the store as in use until the file is closed. It fails during a repair.
func Share(dir string) (*os.File, error) { return lock(dir, syscall.LOCK_SH, "is being repaired") }

// Own keeps everyone else out of the store until the file is closed. It fails if the store is in use.
func Own(dir string) (*os.File, error) {
	return lock(dir, syscall.LOCK_EX, "is in use: stop every process that has it open")
}

func lock(dir string, how int, obstacle string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("the store in %s %s (%w)", dir, obstacle, err), file.Close())
	}
	return file, nil
}
