// Package lockurl reads the URLs of package factory.
//
// Its errors quote no part of a URL that has not been understood: in a mistyped
// URL, any part may be the password.
package lockurl

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
)

// A Target is what a URL names. Exactly one of its fields is set.
type Target struct {
	// Redis has several servers for a Redlock.
	Redis     []*redis.Options
	MySQL     *mysql.Config
	ZooKeeper *ZooKeeper
}

// ZooKeeper says where the queues are.
type ZooKeeper struct {
	Addrs []string
	// Root is the node under which the queues are made.
	Root string
	// With a User, the nodes are open only to that user and password.
	User, Password string
}

// String has no password.
func (t Target) String() string {
	switch {
	case t.MySQL != nil:
		return "MySQL at " + t.MySQL.Addr
	case t.ZooKeeper != nil:
		return "ZooKeeper at " + strings.Join(t.ZooKeeper.Addrs, ", ")
	case len(t.Redis) == 1:
		return "Redis at " + t.Redis[0].Addr
	default:
		return "Redlock on " + strings.Join(addrsOf(t.Redis), ", ")
	}
}

func addrsOf(servers []*redis.Options) (addrs []string) {
	for _, server := range servers {
		addrs = append(addrs, server.Addr)
	}
	return addrs
}

// Scheme is what comes before "://", in lower case, or "" if that is missing.
func Scheme(raw string) string {
	if scheme, _, found := strings.Cut(strings.TrimSpace(raw), "://"); found {
		return strings.ToLower(scheme)
	}
	return ""
}

// Parse connects to nothing.
func Parse(raw string) (t Target, err error) {
	switch raw = strings.TrimSpace(raw); Scheme(raw) {
	case "redis", "rediss":
		t.Redis, err = parseRedis(raw)
	case "mysql":
		t.MySQL, err = parseMySQL(raw)
	case "zookeeper":
		t.ZooKeeper, err = parseZooKeeper(raw)
	default:
		err = errors.New("it must begin with redis://, rediss://, mysql:// or zookeeper://")
	}
	return t, err
}

// SameServer is the error for two addresses of one Redis in a Redlock.
func SameServer(first, second string) error {
	return fmt.Errorf("%s and %s are the same server, and Redlock needs independent ones", first, second)
}

// nextRedis finds a comma between two URLs, and not one in a password.
var nextRedis = regexp.MustCompile(`(?i)\s*,\s*(rediss?://)`)

func cutRedis(list string) (first, rest string) {
	if at := nextRedis.FindStringSubmatchIndex(list); at != nil {
		return list[:at[0]], list[at[2]:]
	}
	return list, ""
}

func parseRedis(list string) (servers []*redis.Options, _ error) {
	for one, rest := cutRedis(list); one != ""; one, rest = cutRedis(rest) {
		u, addrs, err := split(one, "6379")
		if err != nil {
			return nil, err
		}
		if len(addrs) > 1 {
			return nil, errors.New("give each server of a Redlock its own URL: redis://a,redis://b,redis://c")
		}
		if strings.Trim(u.Path, "/0123456789") != "" {
			return nil, errors.New("the path of redis:// is a database's number")
		}
		options, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, err
		}
		if slices.Contains(addrsOf(servers), options.Addr) {
			return nil, SameServer(options.Addr, options.Addr)
		}
		servers = append(servers, options)
	}
	return servers, nil
}

func parseMySQL(raw string) (*mysql.Config, error) {
	u, addrs, err := split(raw, "3306")
	if err != nil {
		return nil, err
	}
	database := strings.Trim(u.Path, "/")
	query, err := url.ParseQuery(u.RawQuery)
	tls := query.Get("tls")
	query.Del("tls")
	switch {
	case len(addrs) > 1:
		return nil, errors.New("mysql:// takes one server")
	case database == "":
		return nil, errors.New("it names no database, as in mysql://user@host/database")
	case err != nil || len(query) > 0:
		return nil, errors.New("the only option of mysql:// is tls")
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.TLSConfig = "tcp", addrs[0], tls
	config.User, config.DBName = u.User.Username(), database
	config.Passwd, _ = u.User.Password()
	// Whatever the server's default, or no statement would ever be committed.
	config.Params = map[string]string{"autocommit": "1"}
	return config, nil
}

func parseZooKeeper(raw string) (*ZooKeeper, error) {
	u, addrs, err := split(raw, "2181")
	if err != nil {
		return nil, err
	}
	if u.RawQuery != "" {
		return nil, errors.New("zookeeper:// takes no options")
	}
	root := path.Clean("/" + cmp.Or(strings.Trim(u.Path, "/"), "locklab"))
	password, _ := u.User.Password()
	return &ZooKeeper{Addrs: addrs, User: u.User.Username(), Password: password, Root: root}, nil
}

// urlParts are the scheme with the credentials, the hosts, and the rest. An "@"
// in the rest is the end of a password that has "/", "?" or "#" in it.
var urlParts = regexp.MustCompile(`^(\w+://(?:[^/?#]*@)?)([^/?#@]*)([^@#]*)$`)

// split parses a URL that may list several hosts, which url.Parse cannot. The
// URL that it returns has the first of them.
func split(raw, defaultPort string) (u *url.URL, addrs []string, err error) {
	errEscape := errors.New("percent-encode any space, /, ?, #, @ or % in the user, password, path or options")
	parts := urlParts.FindStringSubmatch(raw)
	if parts == nil {
		return nil, nil, errEscape
	}
	for host := range strings.SplitSeq(parts[2], ",") {
		addr, err := address(strings.TrimSpace(host), defaultPort)
		if err != nil {
			return nil, nil, err
		}
		addrs = append(addrs, addr)
	}
	if u, err = url.Parse(parts[1] + "host" + parts[3]); err != nil {
		return nil, nil, errEscape
	}
	u.Host = addrs[0]
	return u, addrs, nil
}

// address writes a host and port in one way, so that two can be compared.
func address(host, defaultPort string) (string, error) {
	u, err := url.Parse("//" + host)
	if err != nil || u.Hostname() == "" {
		return "", errors.New("a server must be written as host or host:port, with a number for the port")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("a port must be between 1 and 65535")
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), fmt.Sprint(port)), nil
}
