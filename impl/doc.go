// Package impl is the parent of the library that runs the TAC protocol. Each package has one job,
// and imports only those before it:
//
//   - wire: messages, their encoding, and keys
//   - gate: the controller's arithmetic
//   - consumer: the controller on a durable store
//   - archive: publication, audit, backup and restore
//   - dispatch: from decision to effect
//   - service and mcp: the HTTP service and the MCP gateway
//
// The message types and their codec are generated from spec/. All else is ordinary written code,
// tested against the model and not proved to refine it.
package impl
