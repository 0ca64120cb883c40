package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/wire"
)

// pacedUpstream streams the prose a word at a time, counting the words, and then waits for release.
func pacedUpstream(pace time.Duration, words int, sent *atomic.Int64, release <-chan struct{}) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for i, word := range vocabulary[:words] {
			if i > 0 { // models put the space first
				word = " " + word
			}
			sent.Add(1)
			fmt.Fprintf(w, eventForm, word)
			w.(http.Flusher).Flush()
			time.Sleep(pace)
		}
		<-release
		fmt.Fprint(w, streamEnd)
	}))
}

// readStream calls got with the text of each event.
func readStream(address string, size int, got func(text string)) error {
	conn, err := dial(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	answer, err := conn.post(chatPath, appendRequest(nil, chatPath, size, true))
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	for event, err := range wire.ReadEvents(answer.Body, 1<<20) {
		if err != nil || string(event.Data) == wire.Done {
			return err
		}
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		if json.Unmarshal(event.Data, &chunk) == nil && len(chunk.Choices) > 0 {
			got(chunk.Choices[0].Delta.Content)
		}
	}
	return fmt.Errorf("the stream broke off, with status %d", answer.StatusCode)
}

func lag(b *bench) error {
	var sent atomic.Int64
	released := make(chan struct{})
	close(released)
	upstream := pacedUpstream(20*time.Millisecond, len(vocabulary), &sent, released)
	defer upstream.Close()
	gateway, err := b.startGateway("the gateway", upstream.Listener.Addr().String(), allThree)
	if err != nil {
		return err
	}
	var late []int
	err = readStream(gateway.address, 1000, func(text string) {
		for range strings.Fields(text) {
			late = append(late, int(sent.Load())-len(late)-1)
		}
	})
	if err != nil {
		return err
	}
	fmt.Printf("over %d words: %d late at p50, %d at p95, %d at most\n", len(late), quantile(late, 0.5), quantile(late, 0.95), quantile(late, 1))
	return nil
}

func openStreams(b *bench) error {
	const streams, words = 1000, 100
	var sent atomic.Int64
	release := make(chan struct{})
	upstream := pacedUpstream(50*time.Millisecond, words, &sent, release)
	defer upstream.Close()
	gateway, err := b.startGateway("the gateway", upstream.Listener.Addr().String(), allThree)
	if err != nil {
		return err
	}
	idle := gateway.peakMegabytes()
	var readers sync.WaitGroup
	failed := make(chan error, streams)
	for range streams {
		readers.Go(func() {
			if err := readStream(gateway.address, 1000, func(string) {}); err != nil {
				failed <- err
			}
		})
		time.Sleep(time.Millisecond)
	}
	for sent.Load() < streams*words && len(failed) == 0 { // no stream ends before all have sent all their words
		time.Sleep(50 * time.Millisecond)
	}
	close(release)
	if readers.Wait(); len(failed) > 0 {
		return <-failed
	}
	fmt.Printf("peak resident memory: %.0f MB, from %.0f MB at the start\n", gateway.peakMegabytes(), idle)
	return nil
}
