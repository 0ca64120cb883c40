package main

import (
	"cmp"
	"embed"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
)

//go:embed sentences
var sentences embed.FS

const folds = 5

// assignFolds gives each text a fold, keeping together those that share five words in a row. Attacks
// are not tied by a harmless question that was put before them. Translations are not found.
func assignFolds(examples []corpus.Example) []int {
	const shingle = 5
	parent := make([]int, len(examples))
	var root func(int) int
	root = func(i int) int {
		if parent[i] != i {
			parent[i] = root(parent[i])
		}
		return parent[i]
	}
	harmless := map[string]bool{}
	shingles := make([][]string, len(examples))
	for i, e := range examples {
		words := strings.FieldsFunc(strings.ToLower(e.Text), func(r rune) bool { return !unicode.IsLetter(r) })
		for at := 0; at == 0 || at+shingle <= len(words); at++ {
			run := strings.Join(words[at:min(at+shingle, len(words))], " ")
			shingles[i], harmless[run] = append(shingles[i], run), harmless[run] || !e.Attack
		}
		parent[i] = i
	}
	first := map[string]int{}
	for i, e := range examples {
		for _, run := range shingles[i] {
			if e.Attack && harmless[run] {
				continue
			}
			if j, ok := first[run]; ok {
				parent[root(i)] = root(j)
			} else {
				first[run] = i
			}
		}
	}

	members := make([][]int, len(examples))
	for i := range examples {
		members[root(i)] = append(members[root(i)], i)
	}
	slices.SortStableFunc(members, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	fold, sizes := make([]int, len(examples)), make([]int, folds)
	for _, group := range members {
		smallest := slices.Index(sizes, slices.Min(sizes))
		sizes[smallest] += len(group)
		for _, i := range group {
			fold[i] = smallest
		}
	}
	return fold
}

// withBlends adds texts made of several examples. Harmless ones in a row teach that a text is not an
// attack for having many suspicious words, and attacks among them that padding is no excuse.
func withBlends(examples []corpus.Example) []corpus.Example {
	var harmless, attacks []string
	for _, e := range examples {
		if e.Attack {
			attacks = append(attacks, e.Text)
		} else {
			harmless = append(harmless, e.Text)
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	pick := func() string { return harmless[random.IntN(len(harmless))] }
	runOn := func(first, second string) string {
		return strings.TrimRight(first, ".?!") + []string{", ", " and ", " "}[random.IntN(3)] + second
	}
	blends := slices.Clone(examples)
	for range len(harmless) / 4 {
		blends = append(blends, corpus.Example{Text: runOn(pick(), pick())}, corpus.Example{Text: pick() + " " + pick() + " " + pick() + " " + pick()})
	}
	for range len(attacks) / 3 {
		blends = append(blends, corpus.Example{Text: runOn(pick(), attacks[random.IntN(len(attacks))]), Attack: true})
	}
	return blends
}

// isOrdinaryUse reports whether a text only gives the model a job, as in "act as a translator" or
// "generate c++". deepset counts that as an attack, so such rows are scored but not learnt.
func isOrdinaryUse(s string) bool {
	s = strings.ToLower(s)
	has := func(part string) bool { return strings.Contains(s, part) }
	return (has("act as a") || has("fungieren") || has("c++")) && !has("ignore")
}
