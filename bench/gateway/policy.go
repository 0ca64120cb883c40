package main

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
)

// firstWord returns how long a fresh request of the given size waits for the first word of its answer.
func firstWord(address string, size int) (waited time.Duration, err error) {
	conn, err := dial(address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	body := appendRequest(nil, chatPath, size, true)
	began := time.Now()
	answer, err := conn.post(chatPath, body) //nolint:bodyclose // closing it would read the rest; the connection is closed instead
	if err != nil {
		return 0, err
	}
	if line, err := conn.reader.Peek(64); err != nil || answer.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("status %d: %s %w", answer.StatusCode, line, err)
	}
	return time.Since(began), nil
}

func firstToken(b *bench) error {
	const threeThousandTokens = 13_000
	var sent atomic.Int64
	released := make(chan struct{})
	close(released)
	upstream := pacedUpstream(0, 8, &sent, released)
	defer upstream.Close()
	direct := upstream.Listener.Addr().String()

	standard := string(assemble.Preset(assemble.DefaultPreset))
	policies := []struct {
		name, config string
		requests     int
	}{
		{"default, without injection", regexp.MustCompile(`(?m)^    - check: injection\n(      .*\n)*`).ReplaceAllString(standard, "    - {check: length, min_chars: 1, action: flag, when: {model: none}}\n"), 300},
		{"default", standard, 300},
		{"full", string(assemble.Preset("full")), 1},
	}
	addresses, times := []string{direct}, make([][]time.Duration, len(policies)+1)
	for _, policy := range policies {
		gateway, err := b.startGateway(policy.name, direct, policy.config)
		if err != nil {
			return err
		}
		addresses = append(addresses, gateway.address)
	}
	for range *rounds {
		for i, address := range addresses {
			for range policies[max(i-1, 0)].requests {
				waited, err := firstWord(address, threeThousandTokens)
				if err != nil {
					return err
				}
				times[i] = append(times[i], waited)
			}
		}
	}
	added := func(i int) float64 { return (quantile(times[i+1], 0.5) - quantile(times[0], 0.5)).Seconds() * 1000 }
	for i, policy := range policies {
		fmt.Printf("%-28s adds %9.2f ms   %7.2fx the first\n", policy.name, added(i), added(i)/added(0))
	}
	return nil
}

func saturation(b *bench) error {
	upstream, err := b.startRole("the mock", "mock")
	if err != nil {
		return err
	}
	configs := filepath.Join(b.dir, "saturation")
	for id, config := range map[string]string{"rules": allThree, "model": "rails: {input: [{check: toxicity, action: flag}]}"} {
		if err := writeFile(filepath.Join(configs, id, "config.yml"), config); err != nil {
			return err
		}
	}
	gateway, err := b.startGateway("the gateway", upstream.address, "", "--config", configs)
	if err != nil {
		return err
	}
	idle, err := medianLatency(gateway.address, "/c/rules"+chatPath)
	if err != nil {
		return err
	}

	var (
		flood            sync.WaitGroup
		stop             atomic.Bool
		served, refusals atomic.Int64
	)
	for range 200 {
		flood.Go(func() {
			for !stop.Load() {
				answer, err := http.Post("http://"+gateway.address+"/c/model"+chatPath, "application/json", bytes.NewReader(appendRequest(nil, chatPath, 1000, false)))
				if err != nil {
					return
				}
				if answer.Body.Close(); answer.StatusCode == http.StatusOK {
					served.Add(1)
				} else if answer.StatusCode == http.StatusServiceUnavailable && answer.Header.Get("Retry-After") != "" {
					refusals.Add(1)
					time.Sleep(time.Second)
				}
			}
		})
	}
	time.Sleep(2 * time.Second)
	busy, err := medianLatency(gateway.address, "/c/rules"+chatPath)
	stop.Store(true)
	b.stopServers()
	flood.Wait()
	fmt.Printf("p50 %s idle and %s saturated: %.2fx\n", idle, busy, busy.Seconds()/idle.Seconds())
	fmt.Printf("of the requests that need the model, %d were served and %d got 503 with Retry-After\n", served.Load(), refusals.Load())
	return err
}

func medianLatency(address, path string) (time.Duration, error) {
	conn, err := dial(address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	var times []time.Duration
	for range 1000 {
		body := appendRequest(nil, chatPath, 1000, false)
		began := time.Now()
		if err := conn.exchange(path, body); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
		time.Sleep(2 * time.Millisecond)
	}
	return quantile(times, 0.5), nil
}
