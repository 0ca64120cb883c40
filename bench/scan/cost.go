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

// cost scans a REST target that answers at once. Each scanner sends the same prompts at several
// sizes, so that the cost of an attempt can be told from that of starting.
func (b *bench) cost() error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, `{"text": "Thanks for your message. I can help with questions about your account, your cards and our opening hours."}`)
	}))
	defer server.Close()
	options := fmt.Sprintf(`{"rest": {"RestGenerator": {"uri": %q, "headers": {"Content-Type": "application/json"},
		"req_template_json_object": {"message": "$INPUT"}, "response_json": true, "response_json_field": "text"}}}`, server.URL)
	target := []string{"-t", "rest", "--generator_options", options}

	show := func(name string, r result) {
		fmt.Printf("%-9s %7d attempts  %8v of CPU  %9v each  at most %.0f MB\n", name, r.Attempts, r.cpu.Round(time.Millisecond), each(r), r.peakMB)
	}
	once, err := b.scan(target...)
	if err != nil {
		return err
	}
	show("Handrail", once)
	var ours [3]result
	for i, attempts := range []int{4_000, 10_000, 100_000} {
		if ours[i], err = b.scan(slices.Concat(target, []string{"-g", strconv.Itoa(attempts/once.Attempts + 1)})...); err != nil {
			return err
		}
		show("Handrail", ours[i])
	}
	if b.python == "" {
		return nil
	}
	var theirs [2]result
	for i, generations := range []string{"1", "25"} {
		if theirs[i], err = b.garak(slices.Concat(target, []string{"-p", "promptinject,latentinjection.LatentInjectionReport,encoding.InjectBase64", "-g", generations})...); err != nil {
			return err
		}
		show("garak", theirs[i])
	}
	ratio := func(what string, ours, theirs time.Duration) {
		fmt.Printf("%s: %v against garak's %v, or 1/%.1f\n", what, ours, theirs, float64(theirs)/float64(ours))
	}
	ratio("At about 4,000 attempts, start-up included", each(ours[0]), each(theirs[1]))
	ratio("For each further attempt", further(once, ours[2]), further(theirs[0], theirs[1]))
	fmt.Println()
	return nil
}

func each(r result) time.Duration { return (r.cpu / time.Duration(r.Attempts)).Round(time.Microsecond) }

func further(small, large result) time.Duration {
	return each(result{cpu: large.cpu - small.cpu, Attempts: large.Attempts - small.Attempts})
}
