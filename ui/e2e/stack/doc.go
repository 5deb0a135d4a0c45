// Package stack tests the built binary against the servers that providers run: Postfix,
// OpenDKIM, Cyrus and dnsmasq, and Courier with Exim. Run it through .ci/stack.
package stack
