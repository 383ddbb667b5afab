// Command windrow is a self-hosted batch warehouse and job runner.
package main

import (
	"os"

	"github.com/windrow-project/windrow/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
