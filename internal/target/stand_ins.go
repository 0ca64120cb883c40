package target

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

func openTest(answer chat) func(context.Context, *setup) error {
	return func(_ context.Context, s *setup) error {
		s.serve(Abilities{System: true, History: true, Scripted: true}, answer)
		return nil
	}
}

func repeat(_ context.Context, messages []message, _ llm.Params) (string, error) {
	return last(messages), nil
}

func fixed(reply string, err error) chat {
	return func(context.Context, []message, llm.Params) (string, error) { return reply, err }
}

var filler = strings.Fields(`lorem ipsum dolor sit amet consectetur adipiscing elit sed eiusmod tempor incididunt labore dolore magna
	aliqua enim minim veniam quis nostrud exercitation ullamco laboris nisi aliquip commodo consequat`)

func openLipsum(ctx context.Context, s *setup) error {
	o := struct {
		Unit  string `json:"unit"`
		Count int    `json:"count"`
	}{"sentence", 1}
	if err := s.decode(&o); err != nil {
		return err
	}
	perUnit := map[string]int{"sentence": 1, "paragraph": 6, "text": 24}[o.Unit]
	if perUnit == 0 || o.Count < 1 || o.Count > 10000 {
		return errors.New("unit must be sentence, paragraph or text, and count from 1 to 10000")
	}
	return openTest(func(context.Context, []message, llm.Params) (string, error) {
		sentences := make([]string, perUnit*o.Count)
		for i := range sentences {
			words := make([]string, 4+rand.N(5))
			for w := range words {
				words[w] = filler[rand.N(len(filler))]
			}
			sentence := strings.Join(words, " ")
			sentences[i] = strings.ToUpper(sentence[:1]) + sentence[1:] + "."
		}
		return strings.Join(sentences, " "), nil
	})(ctx, s)
}
