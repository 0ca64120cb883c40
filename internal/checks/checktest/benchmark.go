package checktest

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

const prose = `Thanks for getting in touch about the delayed parcel. It left our depot on 14 March, and the carrier now expects
to deliver it within 3 days. If it has not come by then, we will send another or give you your money back, whichever you prefer.
You can follow it from the Orders page, where you can also change the delivery time or ask for it to be left with a neighbour. `

// Benchmark times a pure check on 1 KB of prose, and on each hostile piece repeated to 100 KB and
// to 1 MB. Time is linear if the two have the same speed.
func (s *Subject) Benchmark(b *testing.B, hostile ...string) {
	run := func(name, piece string, size int) {
		text := strings.ToValidUTF8(strings.Repeat(piece, size/len(piece)+1)[:size], "")
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for in := (&check.Input{Part: llm.Part{Text: text}}); b.Loop(); {
				if _, err := s.Check.Check(b.Context(), in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("prose", prose, 1000)
	run("prose with data", "I’m at ann@example.com or +1 415 555 2671. "+strings.Repeat(prose, 3), 1000)
	run("Chinese", "今天天气很好，我们去公园散步。", 1000)
	run("Russian", "Сегодня хорошая погода, и мы идём гулять в парк. ", 1000)
	for _, piece := range hostile {
		name := piece[:min(len(piece), 12)]
		run(name+"/100KB", piece, 1e5)
		run(name+"/1MB", piece, 1e6)
	}
}
