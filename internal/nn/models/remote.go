package models

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
	"github.com/handrail-llm/handrail/llm"
)

const (
	maxBatch      = 32
	remoteTimeout = time.Minute
	maxReplyBytes = 64 << 20
	// openAIWindow is small since that API does not give its limit, and some servers cut silently.
	openAIWindow = 256
	// maxRemoteWindow keeps a batch within the 2 MB that Text Embeddings Inference accepts.
	maxRemoteWindow = 8192
	// remoteSpecials is the most tokens that any supported model adds.
	remoteSpecials = 4
)

var (
	// A redirect would take the text and the key to a place that the config does not name.
	remoteClient = &http.Client{
		Timeout:       remoteTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	errOverLimit    = errors.New("the input is over the server's limit")
	overLimitPhrase = regexp.MustCompile(`(?i)tokens|characters|context (length|size)|too (long|large)`)
	variableName    = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
)

// server is a model that runs elsewhere.
type server struct {
	Source
	base          *url.URL
	key           string
	window, batch int
	labels        []string
}

func connect(ctx context.Context, source Source, wanted role) (*server, error) {
	if err := source.validate(); err != nil {
		return nil, err
	}
	base, err := url.Parse(source.Endpoint)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, check.ParamErrorf("endpoint", "give a URL such as http://localhost:8080")
	}
	s := &server{Source: source, base: base, window: openAIWindow, batch: maxBatch}
	if variable := source.APIKeyEnvVar; variable != "" {
		if s.key = strings.TrimSpace(os.Getenv(variable)); s.key == "" {
			if !variableName.MatchString(variable) { // it may be the key itself
				variable = "of this name"
			}
			return nil, check.ParamErrorf("api_key_env_var", "the environment variable %s is not set", variable)
		}
	}
	if source.API != OpenAI {
		return s, s.describe(ctx, wanted)
	} else if wanted != embedding {
		return nil, check.ParamErrorf("api", "an OpenAI endpoint only embeds, and this needs a %s; use tei", wanted)
	}
	return s, nil
}

// sender returns a row of numbers for each of a batch of inputs.
type sender func(ctx context.Context, inputs []Pair, paired bool) ([][]float32, error)

// reader makes windows by an estimate of the tokens, so that most calls take one request. The
// server is told not to truncate, and a text that it refuses is read again in smaller windows.
func (s *server) reader(send sender, limit int) reader {
	size := max(min(s.window, cmp.Or(limit, s.window)), minWindow)
	return func(ctx context.Context, items []Pair, paired bool) (all [][]reading, err error) {
		if _, err := measure(items); err != nil {
			return nil, err
		}
		width := 0
		checked := func(ctx context.Context, inputs []Pair, paired bool) ([][]float32, error) {
			rows, err := send(ctx, inputs, paired)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				if width = cmp.Or(width, len(row)); len(row) != width || width == 0 {
					return nil, s.badReply("results are missing or differ in length")
				}
			}
			if len(rows) != len(inputs) {
				return nil, s.badReply(fmt.Sprintf("%d results for %d inputs", len(rows), len(inputs)))
			}
			return rows, nil
		}
		for group := range slices.Chunk(items, s.batch) {
			results, err := s.readShrinking(ctx, checked, group, paired, size)
			if err != nil {
				return nil, err
			}
			all = append(all, results...)
		}
		return all, nil
	}
}

func (s *server) readShrinking(ctx context.Context, send sender, items []Pair, paired bool, size int) ([][]reading, error) {
	results, err := s.read(ctx, send, items, paired, size)
	switch {
	case !errors.Is(err, errOverLimit):
		return results, err
	case len(items) > 1: // find the culprit, so that no text's result depends on its neighbours
		left, err := s.readShrinking(ctx, send, items[:len(items)/2], paired, size)
		if err != nil {
			return nil, err
		}
		right, err := s.readShrinking(ctx, send, items[len(items)/2:], paired, size)
		return append(left, right...), err
	case size >= minWindow:
		return s.readShrinking(ctx, send, items, paired, size/2)
	}
	return nil, err
}

func (s *server) read(ctx context.Context, send sender, items []Pair, paired bool, size int) ([][]reading, error) {
	results := make([][]reading, len(items))
	var windows []*reading
	var inputs []Pair
	for i, item := range items {
		var second []tokenizer.Token
		if paired {
			second = estimateTokens(item.Second)
		}
		results[i] = plan(item, estimateTokens(item.First), second, size-remoteSpecials)
		for k, r := range results[i] {
			a, b := r.first.bytes, r.second.bytes
			windows = append(windows, &results[i][k])
			// Servers refuse an empty input.
			inputs = append(inputs, Pair{cmp.Or(item.First[a.Start:a.End], " "), cmp.Or(item.Second[b.Start:b.End], " ")})
		}
	}
	for batch := range slices.Chunk(inputs, s.batch) {
		rows, err := send(ctx, batch, paired)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			windows[i].values = row
		}
		windows = windows[len(rows):]
	}
	return results, nil
}

// estimateTokens counts a token for every six ASCII letters of a word, and for any other character
// but the one space before a word.
func estimateTokens(text string) []tokenizer.Token {
	isLetter := func(at int) bool {
		return at < len(text) && text[at] < utf8.RuneSelf && unicode.IsLetter(rune(text[at]))
	}
	tokens, word := []tokenizer.Token{}, 0
	for start, end := 0, 0; start < len(text); start = end {
		if text[start] == ' ' && start+1 < len(text) && text[start+1] != ' ' {
			start++
		}
		_, width := utf8.DecodeRuneInString(text[start:])
		for end = start + width; end < start+6 && isLetter(start) && isLetter(end); {
			end++
		}
		tokens = append(tokens, tokenizer.Token{Start: start, End: end, Word: word})
		if !isLetter(start) || !isLetter(end) {
			word++
		}
	}
	return tokens
}

// call posts body to a route, or gets the route if body is nil.
func (s *server) call(ctx context.Context, route string, body, result any) error {
	method, encoded := http.MethodGet, new(bytes.Buffer)
	if body != nil {
		method = http.MethodPost
		if err := json.NewEncoder(encoded).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, s.base.JoinPath(route).String(), encoded)
	if err != nil {
		return check.ParamErrorf("endpoint", "give a URL such as http://localhost:8080")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header["Idempotency-Key"] = nil // not sent, but lets net/http retry on a stale connection
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	var reply []byte
	response, err := remoteClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		reply, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return s.failure("model_server_unreachable", "did not answer: "+err.Error())
	case response.StatusCode != http.StatusOK:
		return s.refusal(response, reply)
	case json.Unmarshal(reply, result) != nil:
		return s.badReply("it is not the JSON that /" + route + " gives; check endpoint and api")
	}
	return nil
}

func (s *server) refusal(response *http.Response, reply []byte) error {
	var tei struct{ Error string }
	var openAI struct{ Error struct{ Message string } }
	_, _ = json.Unmarshal(reply, &tei), json.Unmarshal(reply, &openAI) // at most one shape fits
	status := response.StatusCode
	reason := cmp.Or(tei.Error, openAI.Error.Message, http.StatusText(status))

	failure := s.failure("model_server_error", fmt.Sprintf("answered %d: %s", status, reason))
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return overloaded(failure.Message, cmp.Or(response.Header.Get("Retry-After"), "1"))
	case http.StatusUnauthorized, http.StatusForbidden: // these replies can quote part of the key
		failure = s.failure("model_server_unauthorized", fmt.Sprintf("answered %d; check api_key_env_var and its key", status))
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		if overLimitPhrase.MatchString(reason) || status == http.StatusRequestEntityTooLarge {
			failure.Cause = errOverLimit
		}
	}
	if status < http.StatusInternalServerError && status != http.StatusFailedDependency {
		failure.Header = http.Header{"X-Should-Retry": {"false"}}
	}
	return failure
}

func (s *server) badReply(why string) error {
	return s.failure("model_server_error", "gave a reply that cannot be used: "+why)
}

// failure makes every error about the server. It names only the host, and keeps no cause, so that
// no credential can travel with it.
func (s *server) failure(code, what string) *llm.Error {
	password, _ := s.base.User.Password()
	for _, secret := range []string{s.key, password, s.base.RawQuery} {
		if secret != "" {
			what = strings.ReplaceAll(what, secret, "[hidden]")
		}
	}
	return &llm.Error{Status: http.StatusBadGateway, Code: code, Message: fmt.Sprintf("the model server at %s %.300s", s.base.Host, what)}
}
