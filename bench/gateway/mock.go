package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
)

func serveRole(role string, args []string) error {
	if role == "mock" {
		return http.ListenAndServe(args[0], http.HandlerFunc(mock))
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: args[1]})
	proxy.Transport, proxy.BufferPool = &http.Transport{MaxIdleConnsPerHost: 512}, &bufferPool{}
	return http.ListenAndServe(args[0], proxy)
}

type bufferPool struct{ sync.Pool }

const bufferSize = 32 << 10

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.Pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (p *bufferPool) Put(buffer []byte) { p.Pool.Put((*[bufferSize]byte)(buffer)) }

var replyForms = map[string]string{
	chatPath: `{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"mock","choices":[{"index":0,"finish_reason":"stop",` +
		`"message":{"role":"assistant","content":"%s"}}],"usage":{"prompt_tokens":250,"completion_tokens":250,"total_tokens":500}}`,
	"/v1/messages": `{"id":"msg_1","type":"message","role":"assistant","model":"mock","content":[{"type":"text","text":"%s"}],` +
		`"stop_reason":"end_turn","usage":{"input_tokens":250,"output_tokens":250}}`,
	"/v1/responses": `{"id":"resp_1","object":"response","created_at":1,"model":"mock","status":"completed","output":[{"id":"msg_1","type":"message",` +
		`"role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"text":"%s"}]}],` +
		`"usage":{"input_tokens":250,"output_tokens":250,"total_tokens":500}}`,
}

const (
	eventForm = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"mock","choices":[{"index":0,"delta":{"content":%q}}]}` + "\n\n"
	streamEnd = `data: {"id":"chatcmpl-1","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

// mock answers at once, with as much fresh text as it was sent. It repeats the first placeholder,
// which the gateway must then restore.
func mock(w http.ResponseWriter, r *http.Request) {
	body := make([]byte, max(r.ContentLength, 0))
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return
	}
	text := appendFresh(make([]byte, 0, len(body)+128), len(body)/2-50)
	if start := bytes.Index(body, []byte("<EMAIL")); start >= 0 {
		text = append(append(text, body[start:start+bytes.IndexByte(body[start:], '>')+1]...), ' ')
	}
	text = appendFresh(text, len(body)/2-50)
	if !bytes.Contains(body[:min(len(body), 64)], []byte(`"stream":true`)) {
		reply := fmt.Appendf(nil, replyForms[r.URL.Path], text)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", fmt.Sprint(len(reply)))
		_, _ = w.Write(reply)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for word := range bytes.SplitAfterSeq(text, []byte(" ")) {
		if _, err := fmt.Fprintf(w, eventForm, word); err != nil {
			return
		}
	}
	fmt.Fprint(w, streamEnd)
}
