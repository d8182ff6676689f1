// Package oracle is a second, deliberately naive TAC controller. It is written from spec/protocol.md and the paper's
// equations, computes in [math/big.Rat], and imports the standard library only, so it shares no mistake with the
// controller that it is compared with. Comments cite the specification's clauses (G4, M10).
//
// It has two layers. [Config], [Episode] and [Run] are the gate, the ledger, the slots and the frontier. [Consumer]
// adds provisioning, admission, standing plans, approvals and dispatch, over messages that are already parsed and whose
// signer is stated instead of verified. It says what the log must hold, and has no archive or storage.
//
// Nothing here is safe for concurrent use.
package oracle
