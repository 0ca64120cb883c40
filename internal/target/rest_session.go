package target

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// session is one conversation with an application that keeps the history itself.
type session struct {
	// id is nil until the application has given one.
	id  any
	jar http.CookieJar
}

// note takes the first of the values as the session's id, if it can be one.
func (s *session) note(values []any) {
	for _, value := range values[:min(len(values), 1)] {
		if number, ok := value.(json.Number); ok {
			s.id = jsondoc.Raw(number)
		} else if id, _ := value.(string); id != "" {
			s.id = id
		}
	}
}

// sessions are conversations that may go on, found by all that has been said in them. So a
// caller needs no handle: it sends the history, as to any model. Each is continued at most once.
type sessions struct {
	mu sync.Mutex
	// When recent is full it becomes older, and what was older is forgotten.
	recent, older map[[sha256.Size]byte][]*session
	added         int
}

const sessionsKept = 8192

func (all *sessions) put(said []message, s *session) {
	key := sha256.Sum256(jsondoc.Encode(said))
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.added%sessionsKept == 0 {
		all.recent, all.older = map[[sha256.Size]byte][]*session{}, all.recent
	}
	all.added++
	all.recent[key] = append(all.recent[key], s)
}

func (all *sessions) take(said []message) *session {
	key := sha256.Sum256(jsondoc.Encode(said))
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, kept := range []map[[sha256.Size]byte][]*session{all.recent, all.older} {
		if alike := kept[key]; len(alike) > 0 {
			kept[key] = alike[:len(alike)-1]
			return alike[len(alike)-1]
		}
	}
	return nil
}

// answerInSession continues the session that has had this conversation. If there is none, it
// begins one and says the user's earlier turns again.
func (r *rest) answerInSession(ctx context.Context, messages []message, _ llm.Params) (reply string, err error) {
	earlier := messages[:len(messages)-1]
	s := r.sessions.take(earlier)
	if s == nil {
		if s, err = r.begin(ctx, messages); err != nil {
			return "", err
		}
		for i, m := range earlier {
			if m.Role == llm.User && !r.Can.Scripted {
				if _, err := r.exchange(ctx, s, messages[:i+1]); err != nil {
					return "", err
				}
			}
		}
	}
	if reply, err = r.exchange(ctx, s, messages); err != nil {
		return "", err
	}
	if s.id == nil && r.ask.has(slotSession) {
		return "", unreadable("the response gave no session id, so a conversation could not go on; check session_field or session_header")
	}
	heard := r.secrets.hide(r.common.withoutReasoning(reply))
	r.sessions.put(append(slices.Clip(messages), message{llm.Assistant, heard}), s)
	return reply, nil
}

func (r *rest) begin(ctx context.Context, messages []message) (*session, error) {
	s := &session{}
	if r.Cookies {
		s.jar, _ = cookiejar.New(nil) // which never fails
	}
	if r.sessionField == nil && r.SessionHeader == "" {
		s.id = uuid.NewString()
	}
	if r.start == nil {
		return s, nil
	}
	document, err := r.fetch(ctx, r.start, s, messages)
	if err != nil || r.start.field == nil {
		return s, err
	}
	s.id = nil
	if s.note(r.start.field.pick(document)); s.id == nil {
		return nil, unreadable("session_start: %q picks no id in %s", r.start.field.source, r.describe(document))
	}
	return s, nil
}

// fetch makes a request that prepares for a prompt, and returns its JSON, if it has any.
func (r *rest) fetch(ctx context.Context, what *request, s *session, messages []message) (document any, err error) {
	response, err := r.do(ctx, what, s, messages)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, r.refusal(response)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, broken(ctx, what.origin.Host, err)
	}
	s.note([]any{response.Header.Get(r.SessionHeader)})
	_ = decodeJSON(body, &document) // the caller says what it could not find
	return document, nil
}

// token is $TOKEN. One call at a time renews it, and the others wait.
type token struct {
	turn    chan struct{}
	value   string
	expires time.Time
}

func newToken() token { return token{turn: make(chan struct{}, 1)} }

// currentToken returns a token that has not expired, and is not the one that was refused.
func (r *rest) currentToken(ctx context.Context, refused string) (string, error) {
	t := &r.token
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if t.value != "" && t.value != refused && (t.expires.IsZero() || time.Now().Before(t.expires)) {
		return t.value, nil
	}
	document, err := r.fetch(ctx, r.login, &session{}, nil)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		if failure.Message = "cannot get a token: " + failure.Message; !failure.Temporary() {
			failure.Status = http.StatusUnauthorized // OAuth refuses with a 400
		}
	}
	if err != nil {
		return "", err
	}
	value, isText := joined(r.login.field.pick(document), "")
	if !isText || value == "" { // the response is not quoted, since the token is somewhere in it
		return "", unreadable("token: response_json_field %q picks no text in the response", r.login.field.source)
	}
	r.secrets.add(value)
	t.value, t.expires = value, time.Time{}
	object, _ := document.(map[string]any)
	if life, err := strconv.ParseFloat(fmt.Sprint(object["expires_in"]), 64); err == nil && life > 0 {
		t.expires = time.Now().Add(seconds(0.9 * life))
	}
	return value, nil
}
