package mysql

import (
	"context"
	"database/sql"
	"errors"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/locklab/locklab/lock/once"
)

const (
	maxConnections = 16
	// Servers and firewalls drop idle connections, some without a word.
	maxIdleTime = time.Minute
)

// The server's error numbers.
const (
	duplicateKey = 1062
	noSuchTable  = 1146
	deadlock     = 1213
)

func connect(config *driver.Config) (*sql.DB, error) {
	c := config.Clone()
	c.Logger = &driver.NopLogger{}
	// A renewal that matches its row has succeeded, even if it changes nothing.
	c.ClientFoundRows = true

	connector, err := driver.NewConnector(c)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db, nil
}

// resend repeats a request whose connection broke, or which InnoDB rolled back
// to end a deadlock. It reports whether an earlier send may have been applied.
func resend(ctx context.Context, request func() error) (maybeApplied bool, err error) {
	for range once.MaxSends {
		err = request()
		broken := err != nil && errorNumber(err) == 0
		if ctx.Err() != nil || !broken && errorNumber(err) != deadlock {
			break
		}
		maybeApplied = maybeApplied || broken
	}
	return maybeApplied, err
}

// errorNumber is 0 for an error that did not come from the server.
func errorNumber(err error) uint16 {
	if reply, ok := errors.AsType[*driver.MySQLError](err); ok {
		return reply.Number
	}
	return 0
}
