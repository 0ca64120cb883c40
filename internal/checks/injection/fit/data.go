package main

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
)

//go:embed sentences
var sentences embed.FS

const folds = 5

// assignFolds gives each text a fold, such that texts that share five words in a row
// share a fold. A harmless question that was put before an attack
// does not tie them: only texts of the same label are joined. Translations are not found.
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
