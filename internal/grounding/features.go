package grounding

func measure(s *source, _ []word, claim assertion, _ []int32, verdict Inference) []float64 {
	var pairs, found, matter, novel, numbers float64
	for i, w := range claim.words {
		if i > 0 {
			if pairs++; s.has(gram{claim.words[i-1].stem, w.stem}) {
				found++
			}
		}
		if w.matters() {
			if matter++; !s.has(gram{w.stem}) {
				if novel++; w.kind == number {
					numbers = 1
				}
			}
		}
	}
	return []float64{verdict.overContradiction / 5, found / max(pairs, 1), novel / max(matter, 1), numbers}
}
