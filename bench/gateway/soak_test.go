package main

import (
	"net/http/httptest"
	"testing"
)

func TestTheSoakNoticesThatNoGatewayIsThere(t *testing.T) {
	var upstreams, answers soakTally
	upstream := httptest.NewServer(flakyUpstream{&upstreams})
	for i := 0; i < 200 && len(answers.wrong) == 0; i++ { // half of the answers should have been signed
		answers.note(askAtRandom(upstream.Listener.Addr().String()))
	}
	if upstream.Close(); answers.report() == nil || upstreams.counts["leak"] == 0 {
		t.Errorf("%d answers were found wrong, and %d leaks", len(answers.wrong), upstreams.counts["leak"])
	}
}

func TestTheSoakNoticesGrowthButNotAWarmUp(t *testing.T) {
	for i, name := range usageNames {
		samples := []usage{{10, 10, 10}, {100, 100, 100}, {100, 100, 100}, {105, 105, 105}}
		if err := reportGrowth(samples); err != nil {
			t.Fatal(err)
		}
		if samples[3][i] = 120; reportGrowth(samples) == nil {
			t.Errorf("%s grew unnoticed", name)
		}
	}
}
