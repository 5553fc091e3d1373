package cli_test

import (
	"strings"
	"testing"
)

// The runs themselves are tested in cmd/locklab, since they need the program.
func TestLiveWrongUsage(t *testing.T) {
	const url = "redis://:s3cret@127.0.0.1:1"
	for line, want := range map[string]string{
		"":                                     "either a version",
		"v2 --lock " + url:                     "either a version",
		url:                                    "after --lock or --redis",
		"v10":                                  "v9_redlock",
		"v2 --nodes 17":                        "--nodes must be between 1 and 16",
		"v2 --buyers 0":                        "--buyers must be between",
		"v2 --at-once 0":                       "--at-once must be between",
		"v2 --lease 1ms":                       "--lease must be between 100ms and",
		"v2 --front " + url:                    "embedded or nginx",
		"v2 --fault crash":                     "kill freeze failover",
		"v2 --hold --buyers 5":                 "sends no buyers",
		"v2 --redis :s3cret@127.0.0.1:1":       "embedded, real or one URL",
		"v9 --redis " + url + "," + url + "0":  "one URL",
		"v9 --redis " + url + "/x":             "database's number",
		"v8 --fault failover --redis " + url:   "never done to your own",
		"--fault failover --lock " + url:       "never done to your own",
		"shop/decrement --redis " + url:        "has no prefix",
		"--lock postgres://a:s3cret@127.0.0.1": "must begin with",
	} {
		stdout, stderr, status := run(t.Context(), "live "+line)
		if status != 2 || stdout != "" || !strings.Contains(stderr, want) || strings.Contains(stderr, "s3cret") {
			t.Errorf("%s: status %d, stdout %q, stderr %q; want 2 and %q", line, status, stdout, stderr, want)
		}
	}
}
