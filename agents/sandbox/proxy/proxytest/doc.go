// Package proxytest gives a test a network of its own, with hosts that seem to be on the internet.
package proxytest
