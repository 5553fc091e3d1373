package lockurl_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/locklab/locklab/factory"
	"github.com/locklab/locklab/factory/lockurl"
)

var goodURLs = map[string]string{
	"redis://cache":                           "Redis at cache:6379",
	" REDISS://:s3cret@Cache:06380/2\r\n":     "Redis at cache:6380",
	"redis://:s3cret,x@[::1]":                 "Redis at [::1]:6379",
	"redis://a, rediss://:s3cret@b,redis://c": "Redlock on a:6379, b:6379, c:6379",
	"mysql://shop:s3cret@x@db/shop":           "MySQL at db:3306",
	"zookeeper://a,b:2182, [::1]:2183/x":      "ZooKeeper at a:2181, b:2182, [::1]:2183",
}

var badURLs = map[string]string{
	"":                                       "must begin with",
	"s3cret":                                 "must begin with",
	"shop:s3cret@tcp(db:3306)/shop":          "must begin with",
	"postgres://shop:s3cret@db/shop":         "must begin with",
	"redis":                                  "must begin with",
	"redis://":                               "host or host:port",
	"redis://:s3cret":                        "host or host:port",
	"redis://shop:s3cret":                    "host or host:port",
	"redis://cache:70000":                    "between 1 and 65535",
	"redis://:1/s3cret@cache":                "percent-encode",
	"redis://:s3cret?@cache":                 "percent-encode",
	"redis://:s3cret#@cache":                 "percent-encode",
	"redis://:s3cret%zz@cache":               "percent-encode",
	"redis://:s3cret x@cache":                "percent-encode",
	"redis://cache/s3cret":                   "database's number",
	"redis://cache?password=s3cret":          "unexpected option: password",
	"redis://a,b,c":                          "its own URL",
	"redis://a,redis://b,":                   "host or host:port",
	"redis://a/0,redis://b,redis://A:6379/1": "same server",
	"mysql://shop:s3cret@db":                 "no database",
	"mysql://shop:s3cret@a,b/shop":           "one server",
	"mysql://shop:s3cret@tcp(db:3306)/x":     "host or host:port",
	"mysql://db/shop?password=s3cret":        "only option",
	"zookeeper://a?auth=s3cret":              "no options",
	"zookeeper://a,,b":                       "host or host:port",
}

func TestGoodURLs(t *testing.T) {
	for url, want := range goodURLs {
		if got, err := lockurl.Parse(url); err != nil || got.String() != want {
			t.Errorf("%q: got %v and error %v, want %s", url, got, err, want)
		}
	}
	got, err := lockurl.Parse("mysql://u:p%2F@db:1/my%20shop?tls=true")
	if c := got.MySQL; err != nil || c.Addr != "db:1" || c.User != "u" || c.Passwd != "p/" || c.DBName != "my shop" || c.TLSConfig != "true" {
		t.Errorf("got %+v and error %v", c, err)
	}
	for url, want := range map[string]*lockurl.ZooKeeper{
		"zookeeper://a/":          {Addrs: []string{"a:2181"}, Root: "/locklab"},
		"zookeeper://u:p@a/x//y/": {Addrs: []string{"a:2181"}, Root: "/x/y", User: "u", Password: "p"},
	} {
		if got, err := lockurl.Parse(url); err != nil || !reflect.DeepEqual(got.ZooKeeper, want) {
			t.Errorf("%q: got %+v and error %v, want %+v", url, got.ZooKeeper, err, want)
		}
	}
}

func TestBadURLs(t *testing.T) {
	for url, want := range badURLs {
		// A URL that parsed would be dialled by Open.
		if _, err := lockurl.Parse(url); err == nil {
			t.Fatalf("%q was accepted", url)
		}
		_, err := factory.Open(t.Context(), url)
		if !errors.Is(err, factory.ErrBadURL) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %q, want ErrBadURL with %q and no password", url, err, want)
		}
	}
}

// FuzzParse puts a password, with anything around it, in the place for one.
func FuzzParse(f *testing.F) {
	f.Add(uint8(0), "", "", "a,redis://b")
	f.Add(uint8(1), "1/", "?", "db:3306/shop?tls=true")
	f.Add(uint8(2), "%", "#@", "a,[::1]:1/root")
	f.Fuzz(func(t *testing.T, scheme uint8, before, after, rest string) {
		const secret = "s3cret"
		if strings.Contains(strings.ToLower(before+after+rest), secret) {
			t.Skip("the password is elsewhere too")
		}
		schemes := []string{"redis", "mysql", "zookeeper"}
		url := schemes[int(scheme)%len(schemes)] + "://user:" + before + secret + after + "@" + rest
		where, err := lockurl.Parse(url)
		if shown := fmt.Sprint(where, err); strings.Contains(shown, secret) {
			t.Errorf("%q shows its password: %s", url, shown)
		}
	})
}
