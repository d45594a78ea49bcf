package webhooks_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"letsrealty.io/api/internal/webhooks"
)

func TestOnlyPublicAddressesAndNamesAreWithinReach(t *testing.T) {
	const loopback = "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1"
	const private = "0.0.0.0 10.1.2.3 100.64.0.1 169.254.169.254 169.254.170.2 172.16.0.1 192.168.1.1 198.18.0.1 224.0.0.1 " +
		"255.255.255.255 :: fe80::1 fd00:ec2::254 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001:db8::1 ff02::1"
	for addresses, want := range map[string][2]bool{"8.8.8.8 2606:4700::1111": {true, true}, loopback: {false, true}, private: {}} {
		for text := range strings.FieldsSeq(addresses) {
			target := netip.AddrPortFrom(netip.MustParseAddr(text), 8443).String()
			for i, reach := range []webhooks.Reach{{}, {Loopback: true}} {
				if (reach.Control("tcp", target, nil) == nil) != want[i] || (reach.CheckURL("https://"+target) == nil) != want[i] {
					t.Errorf("%s under %+v: want allowed to be %t", text, reach, want[i])
				}
			}
		}
	}
	for hosts, want := range map[string]bool{
		"example.com EXAMPLE.com.:8443/a?b=c año.example a_b.example.com": true,
		"localhost LOCALHOST. a.localhost intranet db.internal printer.local 2130706433 0x7f.1 127.1 0177.0.0.1 ①②⑦.0.0.1 " +
			"[fe80::1%25eth0] example.com:0 example.com:99999 user@example.com /path": false,
	} {
		for host := range strings.FieldsSeq(hosts) {
			if err := (webhooks.Reach{}).CheckURL("https://" + host); (err == nil) != want {
				t.Errorf("%s: got %v", host, err)
			}
		}
	}
}

func messageTo(url string) webhooks.Message {
	return webhooks.Message{URL: url, ID: "msg_1", Secrets: []string{webhooks.SecretOf([]byte("key"))}, Body: []byte("{}")}
}

func TestTheAddressIsCheckedAtEachConnection(t *testing.T) {
	receiver := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }),
	)
	defer receiver.Close()
	transport := webhooks.Reach{}.Transport()
	dial := transport.DialContext
	// The name was public when it was saved, and now leads to this test's own receiver.
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return dial(ctx, network, receiver.Listener.Addr().String())
	}
	got := webhooks.Send(t.Context(), transport, messageTo("http://example.com"))
	if !strings.Contains(got.Error, "not public") {
		t.Errorf("got %+v", got)
	}
}

func TestAHostileReceiverCostsBoundedTime(t *testing.T) {
	forever := func(start, more string, pause time.Duration) func(net.Conn) {
		return func(c net.Conn) {
			for _, err := c.Write([]byte(start)); err == nil; _, err = c.Write([]byte(more)) {
				time.Sleep(pause)
			}
		}
	}
	for name, c := range map[string]struct {
		answer func(net.Conn)
		want   string
		within time.Duration
	}{
		"hangs":             {func(net.Conn) {}, "Timeout", 15 * time.Second},
		"drips its headers": {forever("HTTP/1.1 200 OK\r\nA: ", "a", time.Second), "Timeout", 15 * time.Second},
		"endless headers":   {forever("HTTP/1.1 200 OK\r\n", "A: a\r\n", 0), "No answer", 0},
		"quotes a person":   {forever("Zoila Ugalde\r\n", "", time.Second), "No answer", 0},
		"drips a success":   {forever("HTTP/1.1 200 OK\r\n\r\n", "a", time.Second), "", time.Second},
		"endless error":     {forever("HTTP/1.1 500 No\r\n\r\n", "aaaaaaaa", 0), "Status 500", 0},
		"redirects":         {forever("HTTP/1.1 307 Go\r\nLocation: /b\r\n\r\n", "", time.Second), "Status 307", time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			transport, dials := webhooks.Reach{}.Transport(), 0
			transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
				if dials++; dials > 1 {
					return nil, errors.New("a second connection")
				}
				return ours, nil
			}
			go func() {
				_, _ = theirs.Read(make([]byte, 4096))
				c.answer(theirs)
			}()
			start := time.Now()
			got := webhooks.Send(t.Context(), transport, messageTo("http://example.com"))
			if !strings.HasPrefix(got.Error, c.want) || (got.Error == "") != (c.want == "") ||
				strings.Contains(got.Error, "Zoila") ||
				time.Since(start) > c.within {
				t.Errorf("one that %s gave %+v after %s on the fake clock", name, got, time.Since(start))
			}
			time.Sleep(time.Minute)
		})
	}
}
