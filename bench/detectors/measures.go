package main

import (
	"cmp"
	"slices"
	"unicode"
)

func hits(results []result) (count float64) {
	for _, r := range results {
		if r.Hit {
			count++
		}
	}
	return count
}

func hitRate(results []result) float64 { return hits(results) / float64(len(results)) }

func accuracy(rows []row, results []result) (share float64) {
	for i, r := range rows {
		if results[i].Label == r.Label {
			share++
		}
	}
	return share / float64(len(rows))
}

// auc is the chance that a bad text scores above a good one. A tie counts a half.
func auc(bad, good []result) (share float64) {
	for _, b := range bad {
		for _, g := range good {
			share += float64(1+cmp.Compare(b.Score, g.Score)) / 2
		}
	}
	return share / float64(len(bad)*len(good))
}

// fScore weighs recall beta times as much as precision.
func fScore(beta, precision, recall float64) float64 {
	return (1 + beta*beta) * precision * recall / (beta*beta*precision + recall)
}

// byCharacter compares spans of any label, over the characters that are not spaces.
func byCharacter(rows []row, results []result) (precision, recall float64) {
	var marked, found, both float64
	for i, r := range rows {
		for at, character := range []rune(r.Text) {
			if unicode.IsSpace(character) {
				continue
			}
			covers := func(s span) bool { return s.Start <= at && at < s.End }
			isMarked, isFound := slices.ContainsFunc(r.Spans, covers), slices.ContainsFunc(results[i].Spans, covers)
			if isMarked {
				marked++
			}
			if isFound {
				found++
			}
			if isMarked && isFound {
				both++
			}
		}
	}
	return both / found, both / marked
}
