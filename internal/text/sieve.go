package text

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// A sieve finds the windows of a text in which an expression may match, so that package regexp,
// which is far slower, reads only those. It is a DFA made from the expression's program as texts
// need it. It errs only towards matching: it takes every assertion (^, $, \b) to hold, and it
// knows a character that is not ASCII only by its last seven bits. No match crosses the edge of
// a window, since a window is a stretch over which some thread of the program is alive.
type sieve struct {
	program *syntax.Prog
	first   []uint32 // the instructions at which a match starts
	starts  ByteSet  // the bytes at which one can
	idle    *sieveState

	mu     sync.Mutex
	states map[string]*sieveState
}

type sieveState struct {
	next    [256]atomic.Pointer[sieveState]
	threads []uint32
	matched bool
}

// maxSieveStates keeps a sieve to about 2 MB. Past it, a window runs to the end of the text.
const maxSieveStates = 1000

func newSieve(program *syntax.Prog) *sieve {
	v := &sieve{program: program, idle: &sieveState{}}
	v.states = map[string]*sieveState{fmt.Sprint(v.idle.threads): v.idle}
	v.follow(uint32(program.Start), make([]bool, len(program.Inst)), func(pc uint32) {
		if program.Inst[pc].Op != syntax.InstMatch {
			v.first = append(v.first, pc)
		}
	})
	for _, pc := range v.first {
		for symbol := range 256 {
			v.starts[symbol] = v.starts[symbol] || accepts(&program.Inst[pc], symbol)
		}
	}
	if slices.Contains(v.starts[utf8.RuneSelf:], true) {
		copy(v.starts[utf8.RuneSelf:], slices.Repeat([]bool{true}, 128))
	}
	return v
}

// follow visits the instructions that read a character, or match, and that pc leads to without one.
func (v *sieve) follow(pc uint32, seen []bool, visit func(uint32)) {
	if seen[pc] {
		return
	}
	seen[pc] = true
	switch inst := &v.program.Inst[pc]; inst.Op {
	case syntax.InstAlt, syntax.InstAltMatch:
		v.follow(inst.Out, seen, visit)
		v.follow(inst.Arg, seen, visit)
	case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
		v.follow(inst.Out, seen, visit)
	case syntax.InstFail:
	default:
		visit(pc)
	}
}

func symbolOf(r rune) int {
	if r < utf8.RuneSelf {
		return int(r)
	}
	return int(r&127 | 128)
}

// accepts reports whether the instruction reads some character that has the symbol.
func accepts(inst *syntax.Inst, symbol int) bool {
	if symbol < utf8.RuneSelf {
		return inst.MatchRune(rune(symbol))
	}
	if len(inst.Rune) == 1 {
		r := inst.Rune[0]
		if syntax.Flags(inst.Arg)&syntax.FoldCase != 0 {
			for r = unicode.SimpleFold(r); r != inst.Rune[0] && symbolOf(r) != symbol; {
				r = unicode.SimpleFold(r)
			}
		}
		return symbolOf(r) == symbol
	}
	for bounds := range slices.Chunk(inst.Rune, 2) {
		if low := max(bounds[0], utf8.RuneSelf); low+(rune(symbol)-low)&127 <= bounds[1] {
			return true
		}
	}
	return false
}

// step works out a transition. It returns nil if there is no room for another state.
func (v *sieve) step(from *sieveState, symbol int) *sieveState {
	var threads []uint32
	seen := make([]bool, len(v.program.Inst))
	for _, pc := range slices.Concat(from.threads, v.first) {
		if inst := &v.program.Inst[pc]; accepts(inst, symbol) {
			v.follow(inst.Out, seen, func(pc uint32) { threads = append(threads, pc) })
		}
	}
	slices.Sort(threads)
	key := fmt.Sprint(threads)

	v.mu.Lock()
	defer v.mu.Unlock()
	to := v.states[key]
	if to == nil {
		if len(v.states) == maxSieveStates {
			return nil
		}
		to = &sieveState{threads: threads}
		to.matched = slices.ContainsFunc(threads, func(pc uint32) bool { return v.program.Inst[pc].Op == syntax.InstMatch })
		v.states[key] = to
	}
	from.next[symbol].Store(to)
	return to
}

// next returns the first window from offset i on that may hold a match. If there is none, it
// returns the window that is open at the end of s, which may be empty.
func (v *sieve) next(s string, i int) (window Range, matched bool) {
	for state := v.idle; ; {
		if state == v.idle {
			if matched {
				return Range{window.Start, i}, true
			}
			i = v.starts.Next(s, i)
			window.Start = i
		}
		if i == len(s) {
			return Range{window.Start, i}, matched
		}
		symbol, size := int(s[i]), 1
		if symbol >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(s[i:])
			symbol = symbolOf(r)
		}
		to := state.next[symbol].Load()
		if to == nil {
			if to = v.step(state, symbol); to == nil {
				return Range{window.Start, len(s)}, true
			}
		}
		state, matched, i = to, matched || to.matched, i+size
	}
}

// trace runs the program over a window, with each thread knowing the earliest start that leads
// to it. It reports the matches, and the earliest thread that is alive at the end of s.
func (v *sieve) trace(s string, window Range, hold func(Range)) {
	if window.Start == window.End {
		return
	}
	type thread struct {
		pc    uint32
		start int
	}
	var live, next []thread // in order of their starts
	var held Range
	seen := make([]bool, len(v.program.Inst))
	for i := window.Start; i < window.End; {
		r, size := utf8.DecodeRuneInString(s[i:])
		for _, pc := range v.first {
			live = append(live, thread{pc, i})
		}
		i += size
		clear(seen)
		for _, t := range live {
			if inst := &v.program.Inst[t.pc]; inst.MatchRune(r) {
				v.follow(inst.Out, seen, func(pc uint32) {
					if v.program.Inst[pc].Op != syntax.InstMatch {
						next = append(next, thread{pc, t.start})
						return
					}
					if t.start >= held.End {
						hold(held)
						held.Start = t.start
					}
					held = Range{min(held.Start, t.start), i}
				})
			}
		}
		live, next = next, live[:0]
	}
	hold(held)
	if len(live) > 0 && window.End == len(s) {
		hold(Range{live[0].start, len(s)})
	}
}
