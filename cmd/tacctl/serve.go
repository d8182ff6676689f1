package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/tac/tac/impl/consumer"
	"github.com/tac/tac/impl/service"
)

func init() { commands = append(commands, serveCommand) }

func serveCommand() *cobra.Command {
	var store storeFlags
	var address listenFlags
	var options service.Options
	cmd := &cobra.Command{
		Use:     "serve --store DIR [--listen HOST:PORT]",
		Short:   "Serve a store over HTTP",
		Long:    "Serve a store over HTTP until SIGINT or SIGTERM. GET /openapi.yaml describes the routes. Logs go to standard error as JSON.",
		Example: "  tacctl serve --store store\n  tacctl serve --store store --listen :8470 --tls-cert cert.pem --tls-key key.pem",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Logger = slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
			return store.write(cmd.Context(), func(s *consumer.Store) error {
				listener, err := address.listen(cmd)
				if err != nil {
					return err
				}
				if err := service.Serve(cmd.Context(), s, listener, options); !errors.Is(err, context.Canceled) {
					return err
				}
				return nil // The signal came while the service was starting.
			})
		},
	}
	store.add(cmd)
	address.add(cmd, "127.0.0.1:8470")
	cmd.Flags().Int64Var(&options.QueueBytes, "queue-bytes", service.DefaultQueueBytes, "answer 503 once large bodies fill this many `bytes`")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", service.DefaultTimeout, "the time that a request has to arrive")
	return cmd
}
