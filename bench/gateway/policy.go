package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
)

// firstWord returns how long a fresh request of the given size waits for the first word of its
// answer. It reads the rest too, so that no server has to open a connection for the next.
func firstWord(conn *connection, size int) (waited time.Duration, err error) {
	body := appendRequest(nil, chatPath, size, true)
	began := time.Now()
	answer, err := conn.post(chatPath, body)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	stream := bufio.NewReader(answer.Body)
	first, _ := stream.ReadBytes('\n') // a fault shows again below
	waited = time.Since(began)
	rest, err := io.ReadAll(stream)
	if err == nil && (answer.StatusCode != http.StatusOK || !bytes.Contains(first, []byte(vocabulary[0]))) {
		err = fmt.Errorf("the answer is not the model's: status %d: %.300s", answer.StatusCode, append(first, rest...))
	}
	return waited, err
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
	withoutInjection := regexp.MustCompile(`(?m)^(  \w+:\n)?    - check: injection\n(      .*\n)*`).ReplaceAllString(standard, "")
	type route struct {
		name, config string
		every        int // it takes one in so many turns
		gateway      *server
		conn         *connection
		waits        []time.Duration
		startUp      time.Duration // of the processor
	}
	const turns = 1000 // in a round
	routes := []*route{
		{every: 1, gateway: &server{address: direct}},
		{name: "default, without injection", config: withoutInjection, every: 1},
		{name: "default", config: standard, every: 1},
		{name: "full", config: string(assemble.Preset("full")), every: 3 * turns},
	}
	for _, r := range routes[1:] {
		var err error
		if r.gateway, err = b.startGateway(r.name, direct, r.config); err != nil {
			return err
		}
		r.startUp = r.gateway.cpu()
	}
	for _, r := range routes {
		var err error
		if r.conn, err = dial(r.gateway.address); err != nil {
			return err
		}
		defer r.conn.Close()
	}
	for turn := range *rounds * turns {
		for _, r := range routes {
			if turn%r.every != 0 {
				continue
			}
			waited, err := firstWord(r.conn, threeThousandTokens)
			if err != nil { // about one of these jumbled texts in 2,500 reads like an injection
				waited, err = firstWord(r.conn, threeThousandTokens)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
			r.waits = append(r.waits, waited)
		}
	}
	added := func(r *route) float64 {
		return (quantile(r.waits, 0.5) - quantile(routes[0].waits, 0.5)).Seconds() * 1000
	}
	cpu := func(r *route) float64 { return (r.gateway.cpu() - r.startUp).Seconds() * 1000 / float64(len(r.waits)) }
	for _, r := range routes[1:] {
		fmt.Printf("%-28s adds %9.2f ms, %8.2fx the first;  CPU %9.2f ms, %8.2fx\n",
			r.name, added(r), added(r)/added(routes[1]), cpu(r), cpu(r)/cpu(routes[1]))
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
		flood                      sync.WaitGroup
		stop                       atomic.Bool
		served, refusals, failures atomic.Int64
	)
	for range 200 {
		flood.Go(func() {
			for !stop.Load() {
				answer, err := http.Post("http://"+gateway.address+"/c/model"+chatPath, "application/json", bytes.NewReader(appendRequest(nil, chatPath, 1000, false)))
				if err != nil {
					failures.Add(1)
					return
				}
				if answer.Body.Close(); answer.StatusCode == http.StatusOK {
					served.Add(1)
				} else if answer.StatusCode == http.StatusServiceUnavailable && answer.Header.Get("Retry-After") != "" {
					refusals.Add(1)
					time.Sleep(time.Second)
				} else {
					failures.Add(1)
				}
			}
		})
	}
	time.Sleep(2 * time.Second)
	busy, err := medianLatency(gateway.address, "/c/rules"+chatPath)
	stop.Store(true)
	flood.Wait() // what was let in should be served
	fmt.Printf("p50 %s idle and %s saturated: %.2fx\n", idle, busy, busy.Seconds()/idle.Seconds())
	fmt.Printf("of the requests that need the model, %d were served, %d got 503 with Retry-After and %d failed\n",
		served.Load(), refusals.Load(), failures.Load())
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
