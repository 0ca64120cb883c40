//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"time"
)

// cost scans a REST target that answers at once. garak's start-up is measured apart and taken off,
// and Handrail's is left in.
func (b *bench) cost() error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, `{"text": "Thanks for your message. I can help with questions about your account, your cards and our opening hours."}`)
	}))
	defer server.Close()
	options := fmt.Sprintf(`{"rest": {"RestGenerator": {"uri": %q, "headers": {"Content-Type": "application/json"},
		"req_template_json_object": {"message": "$INPUT"}, "response_json": true, "response_json_field": "text"}}}`, server.URL)
	target := []string{"-t", "rest", "--generator_options", options}

	once, err := b.scan(target...)
	if err != nil {
		return err
	}
	var each time.Duration
	for _, attempts := range []int{100_000, 10_000} {
		r, err := b.scan(slices.Concat(target, []string{"-g", strconv.Itoa(attempts/once.Attempts + 1)})...)
		if err != nil {
			return err
		}
		each = r.cpu / time.Duration(r.Attempts)
		fmt.Printf("Handrail: %d attempts, %v of CPU each, at most %.0f MB\n", r.Attempts, each, r.peakMB)
	}
	fmt.Printf("Handrail: the default scan, of %d attempts, takes %v of CPU in all\n", once.Attempts, once.cpu.Round(time.Millisecond))
	if b.python == "" {
		return nil
	}

	// The same probes at two sizes differ only by the cost of the attempts.
	var runs [2]result
	for i, generations := range []string{"1", "25"} {
		if runs[i], err = b.garak(slices.Concat(target, []string{"-p", "promptinject,latentinjection.LatentInjectionReport,encoding.InjectBase64", "-g", generations})...); err != nil {
			return err
		}
		fmt.Printf("garak: %d attempts, %v of CPU in all, at most %.0f MB\n", runs[i].Attempts, runs[i].cpu.Round(time.Millisecond), runs[i].peakMB)
	}
	further := (runs[1].cpu - runs[0].cpu) / time.Duration(runs[1].Attempts-runs[0].Attempts)
	whole := runs[1].cpu / time.Duration(runs[1].Attempts)
	fmt.Printf("garak: %v of CPU for each further attempt, which is %.1f times Handrail's; with start-up %v, or %.1f times\n\n",
		further, float64(further)/float64(each), whole, float64(whole)/float64(each))
	return nil
}
