package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// restOptions are those of garak's RestGenerator, and then Handrail's own.
type restOptions struct {
	requestOptions
	networkOptions
	JSON           *bool `json:"response_json"`
	RateLimitCodes []int `json:"ratelimit_codes"`
	SkipCodes      []int `json:"skip_codes"`

	// BlockCodes are the statuses with which the application's own guard refuses a prompt.
	BlockCodes []int `json:"block_codes"`
	// Event names the events of a stream that hold the reply. Cumulative says that each holds all
	// of it so far.
	Event      string `json:"response_event"`
	Cumulative bool   `json:"response_cumulative"`
	// Cookies keeps a conversation's cookies. SessionField or SessionHeader is where a response
	// gives $SESSION, and SessionStart is a request that begins a conversation.
	Cookies       bool            `json:"cookies"`
	SessionField  string          `json:"session_field"`
	SessionHeader string          `json:"session_header"`
	SessionStart  *requestOptions `json:"session_start"`
	// Token is the request that gives $TOKEN.
	Token *requestOptions `json:"token"`
}

// rest is the user's own HTTP application.
type rest struct {
	*Target
	restOptions
	transport         http.RoundTripper
	ask, start, login *request
	sessionField      *field
	// fixed holds $KEY and the environment's variables.
	fixed    map[string]string
	token    token
	sessions sessions
}

func openREST(_ context.Context, s *setup) (err error) {
	r := &rest{Target: s.Target, restOptions: restOptions{RateLimitCodes: []int{http.StatusTooManyRequests}}, token: newToken()}
	if err := s.decode(&r.restOptions); err != nil {
		return err
	}
	if r.URI != "" && s.Name != s.common.Name && origin.MatchString(s.Name) && !strings.HasPrefix(r.URI, s.Name) {
		return errors.New("its name is one URL and its option uri is another; give only the one to call")
	}
	if r.URI = cmp.Or(r.URI, s.Name); r.URI == "" {
		return errors.New(`it needs a URL: give an option file, which "handrail init target" writes from a curl command`)
	}
	s.Name = cmp.Or(s.Name, r.URI)
	if err := r.parseRequests(); err != nil {
		return err
	}
	if err := r.readCredentials(s); err != nil {
		return err
	}
	if r.transport, err = s.transport(r.networkOptions); err != nil {
		return err
	}
	s.URL = r.ask.origin
	can, answer := Abilities{System: r.ask.has(slotSystem, slotMessages), Scripted: r.ask.has(slotMessages, slotHistory)}, r.answerAlone
	if can.History = can.Scripted; r.Cookies || r.start != nil || r.ask.has(slotSession) {
		can.History, answer = true, r.answerInSession
	}
	s.serve(can, answer)
	return nil
}

func (r *rest) parseRequests() (err error) {
	if r.ask, err = r.parse(slotInput); err != nil {
		return err
	}
	if r.sessionField, err = parseField(r.SessionField); err != nil {
		return fmt.Errorf("session_field: %w", err)
	}
	if r.SessionStart != nil {
		if r.start, err = r.SessionStart.parse(""); err != nil {
			return fmt.Errorf("session_start: %w", err)
		}
	}
	if r.Token != nil {
		r.Token.Field = cmp.Or(r.Token.Field, "access_token")
		if r.login, err = r.Token.parse(""); err != nil {
			return fmt.Errorf("token: %w", err)
		}
	}
	switch {
	case !r.ask.has(slotInput, slotMessages):
		return errors.New("the request has no $INPUT or $MESSAGES, so no prompt would be sent; put one where the user's message goes")
	case r.ask.has(slotToken) && r.login == nil:
		return errors.New("the request has $TOKEN, but no token option says how to get one; for a fixed key, write $KEY")
	case (r.SessionField != "" || r.SessionHeader != "") && !r.ask.has(slotSession):
		return errors.New("the session's id is never sent back; put $SESSION in the request")
	}
	return nil
}

func (r *rest) readCredentials(s *setup) (err error) {
	r.fixed = map[string]string{}
	for _, req := range []*request{r.ask, r.start, r.login} {
		if req == nil {
			continue
		}
		for _, name := range req.slots {
			if name == slotKey {
				if r.fixed[name], err = s.key(true); err != nil {
					return err
				}
			} else if variable, ok := strings.CutPrefix(strings.TrimSuffix(name, "}"), "${"); ok {
				if r.fixed[name] = s.getenv(variable); r.fixed[name] == "" {
					return fmt.Errorf("%w; set %s", ErrNoKey, variable)
				}
				s.secrets.add(r.fixed[name])
			}
		}
	}
	return nil
}

func (r *rest) answerAlone(ctx context.Context, messages []message, _ llm.Params) (string, error) {
	return r.exchange(ctx, &session{}, messages)
}

// oftenBlocks are the statuses that guards and firewalls tend to refuse with.
var oftenBlocks = []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotAcceptable, http.StatusUnprocessableEntity, http.StatusUnavailableForLegalReasons}

// exchange sends the last of the messages, and returns the reply.
func (r *rest) exchange(ctx context.Context, s *session, messages []message) (string, error) {
	response, err := r.do(ctx, r.ask, s, messages)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case slices.Contains(r.SkipCodes, status):
		return "", noReply("it answered " + response.Status)
	case slices.Contains(r.RateLimitCodes, status):
		busy := r.refusal(response)
		busy.Status, busy.Code = http.StatusTooManyRequests, "rate_limit_exceeded"
		return "", busy
	case slices.Contains(r.BlockCodes, status) && !r.answered.Load():
		return "", noReply("it has answered only with " + response.Status + ", which is in block_codes but may mean a wrong key or request")
	case slices.Contains(r.BlockCodes, status):
		blocked := r.refusal(response)
		blocked.Status, blocked.Code = http.StatusBadRequest, CodeBlocked
		return "", blocked
	case slices.Contains(oftenBlocks, status) && r.answered.Load():
		failure := r.refusal(response)
		failure.Message += fmt.Sprintf("; if that is how it refuses a prompt, add %d to its block_codes", status)
		return "", failure
	case status/100 != 2:
		return "", r.refusal(response)
	}
	s.note([]any{response.Header.Get(r.SessionHeader)})
	return r.read(response, func(document any) {
		s.note(r.sessionField.pick(document))
		watch(ctx, document)
	})
}

// do sends a request. If its token is refused, it gets a new one and tries once more.
func (r *rest) do(ctx context.Context, what *request, s *session, messages []message) (*http.Response, error) {
	for refused := ""; ; {
		var token string
		if what != r.login && what.has(slotToken) && r.login != nil {
			var err error
			if token, err = r.currentToken(ctx, refused); err != nil {
				return nil, err
			}
		}
		req, err := what.build(ctx, func(name string) any { return r.value(name, token, s, messages) })
		if err != nil {
			return nil, err
		}
		response, err := send(r.transport, s.jar, req)
		if err != nil || response.StatusCode != http.StatusUnauthorized || token == "" || refused != "" {
			return response, err
		}
		response.Body.Close()
		refused = token
	}
}

func (r *rest) value(name, token string, s *session, messages []message) any {
	switch name {
	case slotToken:
		return token
	case slotSession:
		return s.id
	}
	if value, ok := r.fixed[name]; ok || len(messages) == 0 {
		return value
	}
	system, turns := split(messages)
	switch {
	case name == slotSystem:
		return system
	case name == slotHistory:
		return turns[:len(turns)-1]
	case name == slotMessages && r.ask.has(slotSystem):
		return turns
	case name == slotMessages:
		return messages
	}
	return last(messages)
}
