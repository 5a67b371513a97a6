package main

import "github.com/spf13/cobra"

func runnerCommand() *cobra.Command {
	return &cobra.Command{Use: "runner", Short: "Run functions for callers in and outside the cluster"}
}
