// Command fnpipe runs pipelines of Kubernetes configuration functions.
package main

import (
	"os"

	"github.com/fnpipe/fnpipe/internal/cli"
)

func main() { os.Exit(cli.Main()) }
