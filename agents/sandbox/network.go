package sandbox

import (
	"cmp"
	"fmt"
	"slices"

	"correo/agents/base/remedy"
)

// resolvers are the sockets through which a program could have this machine look a name up, and so carry data out.
var resolvers = []string{"/run/systemd/resolve", "/run/nscd", "/var/run/nscd", "/run/avahi-daemon", "/var/lib/sss/pipes", "/run/dbus"}

// cutNetwork returns bubblewrap's arguments for a program that is to have a network of its own, and hides the ways round that.
func (s *Sandbox) cutNetwork(v view) []string {
	if s.Proxy == nil && (!s.Offline || !probed().LimitsNetwork) {
		return nil
	}
	for _, path := range slices.Concat(resolvers, s.servicePaths()) {
		if !v.covered(v.locate(path)) {
			v.set(hidden, path)
		}
	}
	return []string{"--unshare-net"}
}

// CanLimitNetwork returns why no turn can be put behind a proxy on this machine, or nil.
func CanLimitNetwork() error {
	if probed().LimitsNetwork {
		return nil
	}
	return remedy.Wrap(fmt.Errorf("its network is limited, but %s", cmp.Or(probed().why, "there is no sandbox")),
		"%s, or set the agent's network to open", cmp.Or(probed().Remedy, "let bubblewrap make a network namespace (see docs/sandbox.md)"))
}
