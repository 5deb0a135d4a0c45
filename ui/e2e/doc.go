// Package e2e has no code of its own. Its tests and benchmarks build the correo
// binary and use it as an operator would.
package e2e
