package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// wellFormed holds a stream to the rules of the official stream helpers: it opens once, numbers
// have no gaps, and whatever is opened is closed.
func wellFormed(t *testing.T, p wire.Protocol, stream []byte) {
	t.Helper()
	if p != messagesAPI && p != responsesAPI {
		same(t, bytes.HasSuffix(stream, sse(wire.Done)), true)
		return
	}
	var names []string
	open, next, ids := map[int]bool{}, 0, map[string]bool{}
	for event, err := range wire.ReadEvents(bytes.NewReader(stream), 1<<20) {
		same(t, err, nil)
		var e struct {
			Type        string
			Index       *int
			OutputIndex *int `json:"output_index"`
			Sequence    *int `json:"sequence_number"`
			Message     struct{ Content []any }
			Response    *struct{ ID string }
		}
		if err := json.Unmarshal(event.Data, &e); err != nil {
			t.Fatal(err)
		}
		same(t, event.Name, e.Type)
		if p == responsesAPI {
			same(t, *e.Sequence, len(names))
			e.Index = e.OutputIndex
		}
		if e.Response != nil {
			ids[e.Response.ID] = true
		}
		names, next = append(names, e.Type), next+len(e.Message.Content)
		if e.Type == "content_block_start" || e.Type == "response.output_item.added" {
			same(t, *e.Index, next)
			open[next] = true
			next++
		} else if e.Index != nil {
			same(t, open[*e.Index], true)
		}
		if e.Type == "content_block_stop" || e.Type == "response.output_item.done" {
			delete(open, *e.Index)
		}
	}
	same(t, len(open), 0)
	same(t, len(ids) <= 1, true)
	same(t, slices.Contains([]string{"message_start message_stop", "response.created response.completed"}, names[0]+" "+names[len(names)-1]), true)
	same(t, slices.Contains(names[1:], names[0]), false)
}

func TestABlockMayFollowAnyEvent(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		source := rich(t, p, "stream.sse")
		for cut := range slices.IndexFunc(readStream(t, p, source), wire.Finishes) + 1 {
			sent := readStream(t, p, source)[:cut]
			stream := writeStream(p, hello(t, p), append(sent[:cut:cut], block()), []byte(`"noted"`))
			wellFormed(t, p, stream)
			same(t, bytes.Count(stream, []byte(`"guardrails":"noted"`)), 1)
			reply := collect(readStream(t, p, stream)...)
			same(t, reply.Text(), collect(sent...).Text()+"Blocked.")
			same(t, reply.Choices[0].Finish, llm.Filtered)
		}
	})
}

// foreignAnswer interleaves its parts, ends few of them, and gives its usage last.
func foreignAnswer() (chunks []*llm.Chunk) {
	for _, d := range []llm.Delta{
		{Index: 0, Part: llm.Part{Kind: llm.Reasoning, Text: "Hm", Sealed: true}},
		{Index: 0, Part: llm.Part{Kind: llm.Reasoning, Text: "m.", Sealed: true}, End: true},
		{Index: 1, Part: llm.Part{Kind: llm.Text, Text: "One "}},
		{Index: 2, Part: llm.Part{Kind: llm.ToolCall, ID: "c1", Name: "we"}},
		{Index: 2, Part: llm.Part{Kind: llm.ToolCall, Name: "ather", Text: `{"a":`}},
		{Index: 3, Part: llm.Part{Kind: llm.ToolCall, ID: "c2", Name: "time"}},
		{Index: 1, Part: llm.Part{Kind: llm.Text, Text: "moment."}},
		{Index: 1, Part: llm.Part{Kind: llm.Field, Text: "unsaid"}},
		{Index: 2, Part: llm.Part{Kind: llm.ToolCall, Text: `1}`}},
		{Finish: llm.UsedTools},
	} {
		chunks = append(chunks, &llm.Chunk{Deltas: []llm.Delta{d}})
	}
	return append(chunks, &llm.Chunk{Usage: llm.Usage{Input: 3, Output: 7}})
}

func TestForeignAnswers(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		want := `reasoning Hmm. | text One moment. | tool_call c1 weather {"a":1} | tool_call c2 time {}`
		switch p {
		case messagesAPI:
			want = "sealed " + want
		case completionsAPI:
			want = "text One moment."
		}
		stream := writeStream(p, hello(t, p), foreignAnswer(), nil)
		wellFormed(t, p, stream)
		plain, err := wire.ReadReply(p, wire.WriteReply(p, hello(t, p), foreignAnswer(), nil))
		if err != nil {
			t.Fatal(err)
		}
		for _, reply := range []*llm.Reply{collect(readStream(t, p, stream)...), collect(plain)} {
			same(t, outline(reply.Choices[0].Parts), want)
			same(t, reply.Choices[0].Finish, llm.UsedTools)
			same(t, reply.Usage, llm.Usage{Input: 3, Output: 7})
		}
	})
}

func TestStreamsTranslate(t *testing.T) {
	each(t, answering, func(t *testing.T, from wire.Protocol) {
		each(t, conversational, func(t *testing.T, to wire.Protocol) {
			chunks := readStream(t, from, rich(t, from, "stream.sse"))
			stream := writeStream(to, hello(t, to), chunks, nil)
			wellFormed(t, to, stream)
			got, want := collect(readStream(t, to, stream)...), collect(chunks...)
			same(t, got.Text(), want.Text())
			same(t, got.Choices[0].Finish, want.Choices[0].Finish)
		})
	})
}

func TestAnEditMayMoveTextBetweenDeltas(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		chunks := readStream(t, p, rich(t, p, "stream.sse"))
		first := map[int]*llm.Part{}
		for _, chunk := range chunks {
			for i, d := range chunk.Deltas {
				if part := first[d.Index]; d.Part.Kind.Grows() && part != nil {
					part.Text, chunk.Deltas[i].Part.Text = part.Text+d.Part.Text, ""
				} else if d.Part.Kind.Grows() && d.Part.Text != "" {
					first[d.Index] = &chunk.Deltas[i].Part
				}
			}
		}
		got := collect(readStream(t, p, writeStream(p, hello(t, p), chunks, nil))...)
		same(t, outline(got.Choices[0].Parts), outline(collect(chunks...).Choices[0].Parts))
	})
}

func TestAnIdleChunkWritesNothing(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		var out wire.Events
		p.NewStreamWriter(hello(t, p)).Write(&out, &llm.Chunk{ID: "r"}, nil)
		same(t, out.String(), "")
	})
}

func TestAStreamIsCompleteOnlyOnceFinished(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		source := rich(t, p, "stream.sse")
		events := bytes.SplitAfter(source, []byte("\n\n"))
		_, complete, err := decodeStream(p, bytes.Join(events[:slices.IndexFunc(readStream(t, p, source), wire.Finishes)], nil))
		same(t, complete || err != nil, false)
	})
}

func TestFailuresRaise(t *testing.T) {
	each(t, answering, func(t *testing.T, p wire.Protocol) {
		var out wire.Events
		p.NewStreamWriter(hello(t, p)).Fail(&out, llm.Errorf(http.StatusServiceUnavailable, "check_failed", "It broke"))
		contains(t, out.String(), `"error":{`)
		_, _, err := decodeStream(p, out.Bytes())
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok {
			t.Fatalf("got %v", err)
		}
		same(t, failure.Code+": "+failure.Message, "check_failed: It broke")
	})
}

func TestAFailedAnswerShowsNoUncheckedText(t *testing.T) {
	const failed = `{"status":"failed","error":{"code":"server_error","message":"It broke"},"instructions":"zq","output":[{"content":"zq"}]}`
	_, plain := wire.ReadReply(responsesAPI, []byte(failed))
	_, _, streamed := decodeStream(responsesAPI, sse(`{"type":"response.failed","response":`+failed+`}`))
	for _, err := range []error{plain, streamed} {
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok {
			t.Fatalf("got %v", err)
		}
		body := string(wire.WriteStreamError(responsesAPI, failure))
		contains(t, body, "It broke")
		lacks(t, body, "zq")
	}
}

func TestProvidersErrors(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"message":"No","code":"c"}}`:                "c No",
		`{"type":"error","error":{"type":"t","message":"No"}}`: "t No",
		`{"error":{"code":400,"type":"t","message":"No"}}`:     "t No",
		`{"error":"No"}`:  " No",
		`{"detail":"No"}`: " No",
	} {
		failure := wire.ReadError(chatAPI, http.StatusBadRequest, []byte(body))
		same(t, failure.Code+" "+failure.Message, want)
		same(t, string(wire.WriteError(chatAPI, failure)), body)
		contains(t, string(wire.WriteError(messagesAPI, failure)), `"type":"invalid_request_error"`, `"message":"No"`)
	}
	same(t, wire.ReadError(chatAPI, http.StatusBadGateway, []byte("<html>")), nil)
}

func TestStreamsThatCouldSlipTextPastTheChecksAreRefused(t *testing.T) {
	const (
		call = `{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","call_id":"c","name":"f"}}`
		text = `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`
		more = `{"type":"content_block_delta","index":0,"delta":{"text":"a"}}`
	)
	for _, c := range []struct {
		p      wire.Protocol
		stream []byte
		want   string
	}{
		{responsesAPI, sse(call, strings.NewReplacer("added", "done", `"f"`, `"g"`).Replace(call)), "changes the id or name"},
		{responsesAPI, sse(`{"type":"response.output_text.done","text":"a"}`, `{"type":"response.output_text.delta","delta":"b"}`), "had ended"},
		{messagesAPI, sse(text, text), "a second time"},
		{messagesAPI, sse(text, `{"type":"content_block_stop","index":0}`, more), "does not continue"},
		{chatAPI, sse(`{"choices":[{"delta":{"content":"a","Content":"b"}}]}`), "letter case"},
		{chatAPI, sse(`{"choices":[{"index":99999}]}`), "must be from 0"},
		{chatAPI, sse(`{"choices":[{"delta":{"content":"a"},"finish_reason":"error"}]}`), "failed before its answer was complete"},
	} {
		if _, _, err := decodeStream(c.p, c.stream); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestReadEvents(t *testing.T) {
	var got []string
	for event, err := range wire.ReadEvents(strings.NewReader(": hi\r\n\r\nevent: a\r\ndata: 1\r\ndata:2\r\n\r\nid: 7\ndata: 3"), 100) {
		same(t, err, nil)
		got = append(got, event.Name+"="+string(event.Data))
	}
	same(t, strings.Join(got, ","), "=,a=1\n2,=3")

	var last error
	for _, err := range wire.ReadEvents(strings.NewReader(strings.Repeat("data: 1234\n", 100)), 100) {
		last = err
	}
	same(t, last != nil, true)
}
