// Command fnpipe runs pipelines of Kubernetes configuration functions.
package main

import (
	"os"

	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/internal/app/cli"
	_ "github.com/fnpipe/fnpipe/internal/app/startup"
)

func main() {
	sandbox.Init()
	os.Exit(cli.Main())
}
