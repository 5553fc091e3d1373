// Package fence protects a Redis string from a holder whose lease has ended.
//
// No lock can stop a process that froze while holding it from waking up and
// writing. The resource can: it remembers the highest token it has seen, and
// refuses every other holder whose token is not higher.
//
// The fence is a second key beside the guarded one, and never expires. On a
// Cluster, a guarded key that contains "}" needs a hash tag.
package fence

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/lock/once"
)

// MaxToken is the highest token that Lua's numbers hold exactly.
const MaxToken = 1 << 53

// Refusal begins the server's error reply to a stale holder.
const Refusal = "FENCED"

var (
	// ErrStale means that a later holder has used the key. Nothing was read or
	// written; take the lock again and start over.
	ErrStale = errors.New("fence: a later holder has used the key")
	// ErrBadToken means that the lease has no token that a fence can check.
	ErrBadToken = errors.New("fence: unusable token")
)

// The holder is compared too, because a lock server that forgets can give one
// token to two of them.
const admit = `
local seen = redis.call('HMGET', KEYS[2], 'token', 'holder')
local highest, token = tonumber(seen[1] or 0), tonumber(ARGV[1])
if token < highest or (token == highest and ARGV[2] ~= seen[2]) then
  return redis.error_reply('` + Refusal + ` stale token')
end
if token > highest then
  redis.call('HSET', KEYS[2], 'token', ARGV[1], 'holder', ARGV[2])
end
`

const writeScript = admit + `return redis.call('SET', KEYS[1], ARGV[3])`

var readScript = redis.NewScript(admit + `return redis.call('GET', KEYS[1])`)

// Get reads key, or returns redis.Nil if it is missing. Reading raises the
// fence as writing does: otherwise an old holder's write could land between
// this read and the write that is based on it.
func Get(ctx context.Context, rdb redis.UniversalClient, lease *lock.Lease, key string) (string, error) {
	token, err := tokenOf(lease)
	if err != nil {
		return "", err
	}
	keys := []string{key, fenceKey(key)}
	value, err := readScript.Run(ctx, rdb, keys, token, lease.Holder()).Text()
	return value, translate(err)
}

// Set writes key. If the value depends on the old one, read that with Get.
//
// It is sent once only, because a resent write could be refused after the first
// had landed. So ErrStale means that nothing was written, and after a network
// error the outcome is unknown.
func Set(ctx context.Context, rdb redis.UniversalClient, lease *lock.Lease, key, value string) error {
	token, err := tokenOf(lease)
	if err != nil {
		return err
	}
	cmd := once.Do(ctx, rdb, "eval", writeScript, "2", key, fenceKey(key), token, lease.Holder(), value)
	return translate(cmd.Err())
}

func tokenOf(lease *lock.Lease) (string, error) {
	if lease.Token() < 1 || lease.Token() > MaxToken {
		return "", fmt.Errorf("%w: %d is not between 1 and 2^53", ErrBadToken, lease.Token())
	}
	return strconv.FormatInt(lease.Token(), 10), nil
}

func translate(err error) error {
	if redis.HasErrorPrefix(err, Refusal) {
		return ErrStale
	}
	return err
}

var hashTag = regexp.MustCompile(`^[^{]*\{[^}]+\}`)

// fenceKey is in the same Cluster slot as key, so one script can use both.
func fenceKey(key string) string {
	if hashTag.MatchString(key) {
		return "fence:tagged:" + key
	}
	return "fence:{" + key + "}"
}
