// Command fit rebuilds the injection check's weights, and prints cross-validated figures. Run it
// from the module's root:
//
//	go run ./internal/checks/injection/fit [-mistakes] [-only direct|planted] DATA
//
// DATA is the folder of labelled data that CARD.md describes. The head for planted orders needs an
// embedding model, which is downloaded if it is not in the cache.
package main

import (
	"context"
	"flag"
	"log"
)

// job is one run of the command.
type job struct {
	data, out string
	mistakes  bool
}

func main() {
	var j job
	flag.StringVar(&j.out, "out", "internal/checks/injection", "the package's folder")
	flag.BoolVar(&j.mistakes, "mistakes", false, "list the texts that cross-validation gets wrong")
	only := flag.String("only", "", "fit just one head: direct or planted")
	flag.Parse()
	log.SetFlags(0)
	if j.data = flag.Arg(0); flag.NArg() != 1 {
		log.Fatal("give the folder of labelled data, after any flags")
	}
	heads := map[string][]func(context.Context) error{"": {j.direct, j.planted}, "direct": {j.direct}, "planted": {j.planted}}[*only]
	if heads == nil {
		log.Fatalf("there is no head %q; give direct or planted", *only)
	}
	for _, fit := range heads {
		if err := fit(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}
