package redlock_test

import (
	"testing"

	"github.com/locklab/locklab/internal/locktest"
	"github.com/locklab/locklab/race/verdict"
)

const version = "v9_redlock/single"

func TestContract(t *testing.T) {
	locktest.Contract(t, version,
		locktest.Excludes|locktest.Expires|locktest.ChecksOwner|locktest.Reenters|locktest.Renews)
}

func TestStory(t *testing.T) {
	locktest.Survives(t, version, "lost-reply")
	locktest.Suffers(t, version, "failover", verdict.Oversold)
	locktest.Suffers(t, version, "freeze", verdict.Oversold)
}
