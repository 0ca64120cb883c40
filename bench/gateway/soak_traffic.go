package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/wire"
)

// A question's second word names what is to happen to it, so its right answer is known.
var soakCases = []struct {
	name string
	// share is out of 10,000. status is what a failure that comes before any text must have.
	share, status int
}{
	{"zebra", 500, 0},
	{"forbidden-answer", 500, 0},
	{"caller-leaves", 300, 0},
	{"upstream-500", 200, 500},
	{"upstream-429", 200, 429},
	{"upstream-hangs-up", 200, 502},
	{"upstream-breaks-off", 200, 502},
	{"plugin-raises", 50, 503},
	{"plugin-exits", 1, 503},
	{"ordinary", 10_000, 0},
}

// flakyUpstream repeats the question, unless that tells it to fail.
type flakyUpstream struct{ tally *soakTally }

func (u flakyUpstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Stream   bool
		Messages []struct{ Content string }
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil { // the caller has left
		return
	}
	text := asked.Messages[0].Content
	if strings.Contains(text, "@") || strings.Contains(text, "zebra") {
		u.tally.note("leak", fmt.Errorf("the upstream was sent %q", text))
	}
	name := strings.Fields(text)[1]
	switch name {
	case "upstream-500", "upstream-429":
		w.WriteHeader(map[string]int{"upstream-500": 500, "upstream-429": 429}[name])
		fmt.Fprint(w, `{"error":{"message":"Not now."}}`)
		return
	case "upstream-hangs-up":
		panic(http.ErrAbortHandler)
	case "forbidden-answer":
		text += " quagga and more"
	}
	pieces := []string{fmt.Sprintf(replyForms[chatPath], text)}
	w.Header().Set("Content-Type", "application/json")
	if asked.Stream { // cut anywhere, even inside a placeholder
		w.Header().Set("Content-Type", "text/event-stream")
		for pieces = nil; text != ""; {
			n := min(1+rand.IntN(24), len(text))
			pieces, text = append(pieces, fmt.Sprintf(eventForm, text[:n])), text[n:]
		}
		pieces = append(pieces, streamEnd)
	}
	for i, piece := range pieces {
		if name == "upstream-breaks-off" && i == len(pieces)/2 {
			fmt.Fprint(w, piece[:len(piece)/2])
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
		if fmt.Fprint(w, piece); i%8 == 0 {
			w.(http.Flusher).Flush()
			time.Sleep(rand.N(20 * time.Millisecond))
		}
	}
}

var soakClient = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: soakClients}}

// askAtRandom returns the case that it drew, and what was wrong with the answer.
func askAtRandom(address string) (name string, wrong error) {
	drawn, at := rand.IntN(10_000), 0
	for ; drawn >= soakCases[at].share; at++ {
		drawn -= soakCases[at].share
	}
	name, model, stream := soakCases[at].name, "plain", rand.IntN(2) == 0
	first := fmt.Sprintf("n%x", rand.Uint64())
	question := fmt.Sprintf("%s %s %swrite to %[1]s@example.com", first, name, appendFresh(nil, rand.IntN(600)))
	want := question
	if rand.IntN(2) == 0 || strings.HasPrefix(name, "plugin") {
		model, want = "plugged", question+" signed "+first
	}
	body := fmt.Sprintf(`{"model":%q,"stream":%t,"messages":[{"role":"user","content":%q}]}`, model, stream, question)
	if name == "caller-leaves" {
		return name, leave(address, body)
	}
	answer, err := soakClient.Post("http://"+address+chatPath, "application/json", strings.NewReader(body))
	if err != nil {
		return name, err
	}
	defer answer.Body.Close()
	got, err := readAnswer(answer)
	before, refused := strings.CutSuffix(got.text, "Refused.")
	var right bool
	switch status := soakCases[at].status; {
	case status != 0: // a stream that has begun can only end with an error
		right = got.failed && strings.HasPrefix(want, got.text) && (answer.StatusCode == status || stream && answer.StatusCode == http.StatusOK)
	case name == "zebra", name == "forbidden-answer":
		right = !got.failed && got.finish == "content_filter" && refused && strings.HasPrefix(question, strings.TrimSpace(before))
	default:
		right = !got.failed && got.finish == "stop" && got.text == want
	}
	if err == nil && !right {
		err = fmt.Errorf("%s got status %d and %+v", body, answer.StatusCode, got)
	}
	return name, err
}

// leave sends a request, and hangs up at some point of its answer.
func leave(address, body string) error {
	conn, err := dial(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetReadDeadline(time.Now().Add(rand.N(40 * time.Millisecond))); err != nil {
		return err
	}
	if answer, err := conn.post(chatPath, []byte(body)); err == nil { // or else the time ran out
		_, _ = io.Copy(io.Discard, answer.Body)
		answer.Body.Close()
	}
	return nil
}

type soakAnswer struct {
	text, finish string
	failed       bool
}

func readAnswer(answer *http.Response) (got soakAnswer, _ error) {
	add := func(data []byte) error {
		var chunk struct {
			Error   any
			Choices []struct {
				Message, Delta struct{ Content string }
				Finish         string `json:"finish_reason"`
			}
		}
		err := json.Unmarshal(data, &chunk)
		got.failed = got.failed || chunk.Error != nil
		for _, choice := range chunk.Choices {
			got.text, got.finish = got.text+choice.Message.Content+choice.Delta.Content, got.finish+choice.Finish
		}
		return err
	}
	if !strings.HasPrefix(answer.Header.Get("Content-Type"), "text/event-stream") {
		data, err := io.ReadAll(answer.Body)
		if err == nil {
			err = add(data)
		}
		return got, err
	}
	for event, err := range wire.ReadEvents(answer.Body, 1<<20) {
		if err == nil && len(event.Data) > 0 && string(event.Data) != wire.Done {
			err = add(event.Data)
		}
		if err != nil {
			return got, err
		}
	}
	return got, nil
}
