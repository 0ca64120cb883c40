// Handrail finds where an LLM application fails, guards it, and proves that the guard works.
package main

import (
	"os"

	"github.com/handrail-llm/handrail/cli"
)

func main() { os.Exit(cli.Main(cli.Options{})) }
