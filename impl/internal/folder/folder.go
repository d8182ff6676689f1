// Package folder names the files of a store's folder.
package folder

// The files. The consumer's key pair is KeyPair with ".key" and ".pub".
const (
	Database      = "store.db"
	Archive       = "archive.jsonl"
	KeyPair       = "consumer"
	PrivateKey    = KeyPair + ".key"
	PublicKey     = KeyPair + ".pub"
	AdminToken    = "admin.token"
	ExecutorToken = "executor.token"
)
