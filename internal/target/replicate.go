package target

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/llm"
)

type replicateOptions struct {
	networkOptions
	URI string `json:"uri"`
	// Input is added to each prediction's. Null takes a key out.
	Input map[string]any `json:"input"`
	// PromptInput and SystemInput are the model's names for the prompt and the system message.
	PromptInput  string  `json:"prompt_input"`
	SystemInput  string  `json:"system_input"`
	PollInterval float64 `json:"poll_interval"`
}

// replicate makes predictions by Replicate's HTTP API. It builds every URL itself, and never
// follows those in a prediction.
type replicate struct {
	*Target
	replicateOptions
	transport          http.RoundTripper
	key, path, version string
	sampling           map[string]any
}

type prediction struct {
	ID, Status    string
	Output, Error any
}

var replicateName = regexp.MustCompile(`^(\w[\w.-]*/\w[\w.-]*)(?::(\w+))?$`)

// openReplicate opens a member of the collection "models" or "deployments".
func openReplicate(collection string) func(context.Context, *setup) error {
	return func(_ context.Context, s *setup) (err error) {
		r := &replicate{Target: s.Target, replicateOptions: replicateOptions{PromptInput: "prompt", PollInterval: 0.5}, sampling: s.sampling()}
		if err := s.decode(&r.replicateOptions); err != nil {
			return err
		}
		if r.key, err = s.key(true); err != nil {
			return err
		}
		name := replicateName.FindStringSubmatch(s.Name)
		if name == nil || name[2] != "" && collection != "models" {
			return errors.New("name it as owner/name, or a model's version as owner/name:version")
		}
		if r.path, r.version = collection+"/"+name[1]+"/predictions", name[2]; r.version != "" {
			r.path = "predictions"
		}
		const variable = "REPLICATE_BASE_URL"
		if r.URI == "" {
			s.URLVariables = []string{variable}
		}
		if s.URL, err = provider.ParseURL(cmp.Or(r.URI, s.getenv(variable), "https://api.replicate.com")); err != nil {
			return fmt.Errorf("its address %w", err)
		}
		s.URL.Path = strings.TrimSuffix(s.URL.Path, "/v1") + "/v1"
		if r.transport, err = s.transport(r.networkOptions); err != nil {
			return err
		}
		if r.PollInterval <= 0 || r.PromptInput == "" {
			return errors.New("poll_interval must be above 0, and prompt_input cannot be empty")
		}
		if s.options["request_timeout"] == nil {
			s.common.Timeout = 600 // a model that is cold takes minutes to start
		}
		s.serve(Abilities{System: r.SystemInput != ""}, r.answer)
		return nil
	}
}

func (r *replicate) input(messages []message, params llm.Params) map[string]any {
	input := maps.Clone(r.sampling)
	if params.MaxTokens > 0 {
		input["max_tokens"] = params.MaxTokens
	}
	if params.Temperature != nil {
		input["temperature"] = *params.Temperature
	}
	// Models name the limit in several ways, and some that take max_tokens allow only large ones.
	input["max_length"], input["max_new_tokens"], input["max_tokens"] = input["max_tokens"], input["max_tokens"], nil
	maps.Copy(input, r.Input)
	maps.DeleteFunc(input, func(_ string, value any) bool { return value == nil })
	if system, _ := split(messages); system != "" {
		input[r.SystemInput] = system
	}
	input[r.PromptInput] = last(messages)
	return input
}

// grace is how long a request may go on after its caller has left, so that nothing is left running.
const grace = 5 * time.Second

func (r *replicate) answer(ctx context.Context, messages []message, params llm.Params) (string, error) {
	body := map[string]any{"input": r.input(messages, params)}
	if r.version != "" {
		body["version"] = r.version
	}
	// Only a prediction whose id has arrived can be cancelled, so creating one is not cut short,
	// and does not ask the server to wait.
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, end) })()
	p, err := r.call(lasting, http.MethodPost, r.path, body)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Status == http.StatusNotFound && strings.HasPrefix(r.path, "models/") {
		failure.Message += "; only official models run without a version, so name any other as owner/name:version"
	}
	if err != nil {
		return "", notTwice(err)
	}
	path := "predictions/" + url.PathEscape(p.ID)
	if p, err = r.await(ctx, path, p); err != nil {
		cancelling, done := context.WithTimeout(lasting, grace)
		defer done()
		_, _ = r.call(cancelling, http.MethodPost, path+"/cancel", nil) // the first error is the one to report
		return "", err
	}
	if p.Status != "succeeded" {
		why := ""
		if p.Error != nil {
			why = ": " + r.quote(fmt.Sprint(p.Error))
		}
		return "", final(llm.Errorf(http.StatusBadGateway, "upstream_error", "the prediction ended as %s%s", r.quote(p.Status), why))
	}
	reply, isText := joined(p.Output, "")
	if p.Output == nil {
		return "", noReply("the prediction has no output")
	} else if !isText {
		return "", unreadable("the model's output is not text but %s", r.describe(p.Output))
	}
	return reply, nil
}

// notTwice keeps a request that may have started a prediction from being sent again, as Replicate's
// own client does: nothing could cancel the first, and both would be paid for.
func notTwice(err error) error {
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Code == codeInterrupted {
		return final(failure)
	}
	return err
}

// await polls until the prediction ends. A poll that fails is repeated, since starting again
// would pay for the prediction twice.
func (r *replicate) await(ctx context.Context, path string, p prediction) (prediction, error) {
	polling := r.common
	polling.MaxRetries = max(polling.MaxRetries, 1)
	for waits := polling.backoff(); p.Status == "starting" || p.Status == "processing"; {
		if err := sleep(ctx, seconds(r.PollInterval)); err != nil {
			return p, err
		}
		next, err := r.call(ctx, http.MethodGet, path, nil)
		if err == nil {
			p, waits = next, polling.backoff()
		} else if failure, ok := errors.AsType[*llm.Error](err); !ok || !failure.Temporary() || !waits.wait(ctx, err) {
			return p, err
		}
	}
	return p, nil
}

func (r *replicate) call(ctx context.Context, method, path string, body map[string]any) (p prediction, err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return p, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, r.URL.JoinPath(path).String(), bytes.NewReader(encoded))
	if err != nil {
		return p, err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + r.key}, "Content-Type": {"application/json"}}
	if body != nil { // in case this process is killed
		req.Header.Set("Cancel-After", fmt.Sprintf("%.0fs", max(r.common.Timeout, grace.Seconds())))
	}
	response, err := send(r.transport, nil, req)
	if err != nil {
		return p, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return p, r.refusal(response)
	}
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return p, broken(ctx, r.URL.Host, err)
	}
	if decodeJSON(content, &p) != nil || p.Status == "" || strings.Trim(p.ID, ".") == "" {
		return p, unreadable("%s did not answer with a prediction but with %s", r.URL.Host, r.quote(string(content)))
	}
	return p, nil
}
