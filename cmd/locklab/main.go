// Command locklab runs the lessons' locks against concurrent buyers.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/redis/go-redis/v9/logging"

	"github.com/locklab/locklab/internal/cli"
)

func main() {
	// go-redis would log the connections that the scenarios break on purpose.
	logging.Disable()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := cli.Run(ctx, os.Args, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}
