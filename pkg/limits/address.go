package limits

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// ByAddress returns a [Middleware.Key] that is the caller's IP address, without its port. An IPv6 caller is its /64,
// since one subscriber has all of that.
//
// trustedProxies are the networks of your own load balancers. X-Forwarded-For is read from its end, and only for as long
// as the hop that added the entry is one of them, so a caller cannot forge it. With none, the header is ignored.
func ByAddress(trustedProxies ...netip.Prefix) func(*http.Request) string {
	isTrusted := func(address netip.Addr) bool {
		return slices.ContainsFunc(trustedProxies, func(network netip.Prefix) bool { return network.Contains(address) })
	}
	return func(r *http.Request) string {
		caller := parseHop(r.RemoteAddr)
		for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
			earlier := parseHop(hop)
			if !isTrusted(caller) || !earlier.IsValid() {
				break
			}
			caller = earlier
		}
		switch {
		case caller.Is4():
			return caller.String()
		case caller.Is6():
			return netip.PrefixFrom(caller, 64).Masked().String()
		}
		return ""
	}
}

// parseHop reads an address with or without a port. It returns the zero Addr for anything else.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
