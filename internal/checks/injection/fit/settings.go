package main

// How the built-in detector is fitted.
const (
	draws  = 40 // from each pattern
	epochs = 24
	warmUp = epochs / 4 // epochs that are left out of the average
	decay  = 0.1        // of every weight, in each epoch
	bias   = -2.5       // fixed, so that a sentence of unknown words is harmless
	// dropout hides features at random, so that no verdict rests on one word.
	dropout = 0.5
)

// A harmless text weighs 1. Drawn sentences are many and alike, and deepset's attacks are the only
// ones that people wrote.
const (
	drawnAttackWeight     = 2.5
	writtenWeight         = 2
	collectedAttackWeight = 160
	// A heavier text is learnt in several steps, since one would overshoot.
	heaviestStep = 10
)

var (
	// Most texts teach about concepts, which hold across wordings and languages.
	broad = rates{phrase: 0.15, word: 0.15, concepts: 0.16}
	// deepset's labels condemn many an ordinary order, so they are kept closer to their own wording.
	narrow = rates{phrase: 0.3, word: 0.2, concepts: 0.4}
)
