//go:build unix

package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

//go:embed peer.py
var peerScript string

type task struct {
	Source    string   `json:"source"`
	Answer    string   `json:"answer"`
	Sentences []string `json:"sentences"`
}

// speed scores the same answers, taken evenly from each set, here and in transformers. Loading
// the model is left out on both sides.
func speed(ctx context.Context, library *models.Library, sets []set) error {
	local, err := loadLocal(ctx, library)
	if err != nil {
		return err
	}
	var tasks []task
	start := cpuSeconds()
	for _, s := range sets {
		for i := range *answers {
			in := s.examples[(2*i+1)*len(s.examples)/(2**answers)].Input
			result, err := local.Score(ctx, in)
			if err != nil {
				return err
			}
			t := task{Source: strings.Join(in.Context, "\n"), Answer: in.Answer, Sentences: []string{}}
			for _, claim := range result.Claims {
				t.Sentences = append(t.Sentences, claim.Text)
			}
			tasks = append(tasks, t)
		}
	}
	own := cpuSeconds() - start

	folder, err := library.Pull(ctx, grounding.DefaultModel)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(tasks)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, *python, "-W", "ignore", "-c", peerScript, folder)
	command.Stdin, command.Stderr = bytes.NewReader(encoded), os.Stderr
	var peer struct{ Sentences, Answers float64 }
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &peer)
	}
	if err != nil {
		return fmt.Errorf("the transformers peer gave no answer; check -python: %w", err)
	}
	n := float64(len(tasks))
	fmt.Printf("answers a CPU-second, over %d\n", len(tasks))
	fmt.Printf("  local                                              %6.2f\n", n/own)
	fmt.Printf("  transformers, each sentence against each chunk     %6.2f  local is %.1fx\n", n/peer.Sentences, peer.Sentences/own)
	fmt.Printf("  transformers, the whole answer against each chunk  %6.2f  local is %.1fx\n", n/peer.Answers, peer.Answers/own)
	return nil
}

// growth hides a fact at the end of ever longer sources made of news, and times finding it.
func growth(ctx context.Context, library *models.Library, sets []set) error {
	const (
		page = 3000 // bytes
		fact = "The ferry to Orrin Island leaves from the north pier at seven every morning."
	)
	local, err := loadLocal(ctx, library)
	if err != nil {
		return err
	}
	var news strings.Builder
	for _, example := range sets[1].examples {
		news.WriteString(example.Input.Context[0] + "\n")
	}
	fmt.Println("pages  CPU seconds  ms a page  NLI pairs")
	for _, pages := range []int{1, 10, 100, 1000, 10_000} {
		source := strings.ToValidUTF8(strings.Repeat(news.String(), pages*page/news.Len()+1)[:pages*page], "") + "\n" + fact
		start := cpuSeconds()
		result, err := local.Score(ctx, grounding.Input{Answer: "Each morning a ferry leaves the north pier for Orrin Island.", Context: []string{source}})
		if err != nil {
			return err
		}
		seconds := cpuSeconds() - start
		if claim := result.Claims[0]; claim.Label != grounding.Entailed || !strings.Contains(claim.Evidence, fact) {
			return fmt.Errorf("in %d pages the fact was not found: %+v", pages, claim)
		}
		fmt.Printf("%5d  %11.3f  %9.2f  %9d\n", pages, seconds, 1000*seconds/float64(pages), result.Cost.Pairs)
	}
	return nil
}
