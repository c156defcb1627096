// Package umbridge speaks version 1.0 of the UM-Bridge protocol, as a client and as a server.
package umbridge

import "encoding/json"

// DefaultModel is the name that a server's model has by custom.
const DefaultModel = "forward"

// maxBodyBytes bounds a reply that the client reads.
const maxBodyBytes = 64 << 20

// request is the body of every POST. Each endpoint reads some of its keys.
type request struct {
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input,omitempty"`
	Config json.RawMessage `json:"config,omitempty"`
}

type info struct {
	// Servers send a number, although the specification calls for a string.
	ProtocolVersion json.Number `json:"protocolVersion"`
	Models          []string    `json:"models"`
}

type modelInfo struct {
	Support struct{ Evaluate, Gradient, ApplyJacobian, ApplyHessian bool } `json:"support"`
}

type inputSizes struct {
	Sizes []int `json:"inputSizes"`
}

type outputSizes struct {
	Sizes []int `json:"outputSizes"`
}

// Error is a server's refusal. Type is empty if the reply did not have the protocol's shape.
type Error struct {
	Status  int    `json:"-"`
	Type    string `json:"type"`
	Message string `json:"message"`
}

type errorReply struct {
	Error *Error `json:"error"`
}
