package dialog

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"hash"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/llm"
)

// Store keeps the state of dialogs, and threads.
type Store interface {
	// Dialog returns nil if nothing is kept under the id.
	Dialog(ctx context.Context, id string) ([]byte, error)
	SetDialog(ctx context.Context, id string, value []byte) error
}

// NewMemory returns a store that lasts as long as the process, and forgets what is least used.
func NewMemory() Store {
	const size = 64 << 20
	return memory(sync.OnceValue(func() *otter.Cache[string, []byte] {
		return otter.Must(&otter.Options[string, []byte]{
			MaximumWeight: size, Weigher: func(_ string, value []byte) uint32 { return uint32(min(len(value)+256, size)) },
			Executor: func(work func()) { work() },
		})
	}))
}

type memory func() *otter.Cache[string, []byte]

func (m memory) Dialog(_ context.Context, id string) ([]byte, error) {
	value, _ := m().GetIfPresent(id)
	return value, nil
}

func (m memory) SetDialog(_ context.Context, id string, value []byte) error {
	m().Set(id, value)
	return nil
}

const (
	// stateVersion is raised when a stored state would be misread, as when flows compile otherwise.
	stateVersion = 1
	// maxState bounds what one turn leaves for the next, and maxThread the text that a thread keeps.
	maxState  = 4 << 20
	maxThread = 1 << 20
)

// saved is the stored format.
type saved struct {
	Version int `json:"version"`
	// Config is the digest of the config that State has meaning for. A thread outlives it.
	Config   string         `json:"config"`
	State    colang.State   `json:"state"`
	Notes    []note         `json:"notes,omitempty"`
	Messages []savedMessage `json:"messages,omitempty"`
}

type savedMessage struct {
	Role  llm.Role    `json:"role"`
	Parts []savedPart `json:"parts"`
}

type savedPart struct {
	Kind llm.Kind `json:"kind"`
	Text string   `json:"text"`
	ID   string   `json:"id,omitempty"`
	Name string   `json:"name,omitempty"`
}

// address is a hash of all that must be the same for two requests to share state. It gives both
// the id of the record and the key that seals it, so the store alone reveals nothing.
type address struct{ hash.Hash }

func (a address) write(texts ...string) {
	for _, s := range texts {
		a.Write(binary.AppendUvarint(nil, uint64(len(s))))
		a.Write([]byte(s))
	}
}

// writeMessage covers what every client sends back of a message.
func (a address) writeMessage(m llm.Message) {
	a.write(string(m.Role), strings.TrimSpace(m.Text()))
	for _, part := range m.Parts {
		switch part.Kind {
		case llm.ToolCall:
			a.write("call", part.ID, part.Name)
		case llm.ToolResult, llm.Document:
			a.write(string(part.Kind), part.Text)
		}
	}
}

func (a address) open() (id string, seal cipher.AEAD) {
	sum := a.Sum(nil)
	name, key := sha256.Sum256(append([]byte("id"), sum...)), sha256.Sum256(append([]byte("key"), sum...))
	block, _ := aes.NewCipher(key[:])             // the key has a valid length
	seal, _ = cipher.NewGCMWithRandomNonce(block) // and the cipher is AES
	return hex.EncodeToString(name[:]), seal
}

func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// conversation is a request's place in the store.
type conversation struct {
	*turn
	address address
	// messages are all so far, and unread those that the stored state does not cover.
	messages, unread []llm.Message
}

// recall finds the state that the request continues, and returns the request with its thread's history.
func (t *turn) recall(ctx context.Context, req *llm.Request) (*conversation, *llm.Request, error) {
	c := &conversation{turn: t, messages: req.Messages, unread: req.Messages}
	if req.Route != "" || !t.remembers && t.Thread == "" {
		return c, req, c.readContext(false)
	}
	c.address = address{sha256.New()}
	c.address.write(t.Config.ID, t.Caller, provider.CallerKey(req.Header))
	answered := 0
	if t.Thread != "" {
		c.address.write("thread", t.Thread)
	} else {
		vars, err := json.Marshal(t.Vars)
		if err != nil {
			return nil, nil, err
		}
		c.address.write("messages", string(t.settings.Digest[:]), string(vars), endUser(req))
		for i, m := range req.Messages {
			if m.Role == llm.Assistant {
				answered = i + 1
			}
		}
		for _, m := range req.Messages[:answered] {
			c.address.writeMessage(m)
		}
	}
	var was saved
	if answered > 0 || t.Thread != "" {
		if err := c.load(ctx, &was); err != nil {
			return nil, nil, err
		}
	}
	if t.Fork != "" {
		c.address.Reset()
		c.address.write(t.Config.ID, t.Caller, provider.CallerKey(req.Header), "thread", t.Fork)
	}
	if len(was.Messages) > 0 {
		with := *req
		with.Messages = slices.Concat(restored(was.Messages), req.Messages)
		req, answered = &with, len(was.Messages)
	}
	c.messages, c.unread = req.Messages, req.Messages
	known := was.Version == stateVersion && was.Config == hex.EncodeToString(t.settings.Digest[:])
	if known {
		t.resume(was.State)
		t.notes, c.unread = was.Notes, req.Messages[answered:]
	}
	if t.Thread == "" {
		for _, m := range req.Messages[answered:] {
			c.address.writeMessage(m)
		}
	}
	return c, req, c.readContext(known && t.Thread == "")
}

// endUser returns the id that an application gave for its own user, if any.
func endUser(req *llm.Request) (ids string) {
	for _, field := range req.Fields {
		if field.Name == "user" || field.Name == "safety_identifier" {
			ids += field.Text + "\n"
		}
	}
	return ids
}

// readContext sets the caller's variables. Those of the request are part of the address, so a
// known state has had them, and flows may have changed them since.
func (c *conversation) readContext(known bool) error {
	if !c.Active() {
		return nil
	}
	if maps.Copy(c.given, c.Vars); !known || c.Vars[relevantChunks] != nil {
		maps.Copy(c.machine.Vars, c.Vars)
	}
	for _, m := range c.unread {
		if m.Role != llm.Context {
			continue
		}
		var vars colang.Vars
		if err := json.Unmarshal([]byte(m.Text()), &vars); err != nil {
			return llm.Errorf(http.StatusUnprocessableEntity, "invalid_request", "the content of a context message must be a JSON object of variables")
		}
		maps.Copy(c.given, vars)
		maps.Copy(c.machine.Vars, vars)
	}
	c.machine.Vars["config"] = c.data
	return nil
}

func unavailable(err error) error {
	return llm.Errorf(http.StatusServiceUnavailable, "store_unavailable", "the conversation's state is out of reach: %w", err)
}

func (c *conversation) load(ctx context.Context, into *saved) error {
	id, seal := c.address.open()
	value, err := c.Store.Dialog(ctx, id)
	if err == nil && value != nil {
		if value, err = seal.Open(nil, nil, value, nil); err == nil {
			err = json.Unmarshal(value, into)
		}
	}
	if err != nil {
		return unavailable(err)
	}
	return nil
}

// save stores what the turn leaves, where the request that continues from the reply will look.
func (c *conversation) save(ctx context.Context, reply llm.Message) error {
	now := saved{Version: stateVersion, Config: hex.EncodeToString(c.settings.Digest[:]), Notes: c.notes}
	if c.remembers {
		now.State = c.machine.Clone()
		for _, name := range passing {
			delete(now.State.Vars, name)
		}
		if c.kb != nil {
			delete(now.State.Vars, relevantChunks)
		}
	}
	if len(c.events) > 1 {
		now.Notes = append(slices.Clone(c.notes[max(0, len(c.notes)+1-maxNotes):]), noteOf(c.events))
	}
	if c.Thread != "" {
		now.Messages = storable(append(slices.Clone(c.messages), reply))
	} else if c.address.writeMessage(reply); len(now.State.Vars)+len(now.State.Running)+len(now.Notes) == 0 {
		return nil
	}
	value, err := json.Marshal(now)
	if err != nil {
		return err
	}
	if len(value) > maxState+6*maxThread*min(len(now.Messages), 1) { // JSON may take six bytes for one
		return llm.Errorf(http.StatusInternalServerError, "state_too_large", "the flows' variables passed the limit of %d MB; set large ones to None when done with them", maxState>>20)
	}
	id, seal := c.address.open()
	if err := c.Store.SetDialog(ctx, id, seal.Seal(nil, nil, value, nil)); err != nil {
		return unavailable(err)
	}
	return nil
}

// storable returns the text of as many of the latest turns as a thread keeps.
func storable(messages []llm.Message) (all []savedMessage) {
	size, whole := 0, 0
	for _, m := range slices.Backward(messages) {
		stored := savedMessage{Role: m.Role}
		for _, p := range m.Parts {
			if p.Kind == llm.Text || p.Kind == llm.ToolCall || p.Kind == llm.ToolResult {
				stored.Parts, size = append(stored.Parts, savedPart{p.Kind, p.Text, p.ID, p.Name}), size+len(p.Text)+64
			}
		}
		if size > maxThread {
			all = all[:whole]
			break
		}
		if stored.Parts != nil {
			all = append(all, stored)
		}
		if m.Role == llm.User && !m.Has(llm.ToolResult) {
			whole = len(all)
		}
	}
	slices.Reverse(all)
	return all
}

func restored(all []savedMessage) (messages []llm.Message) {
	for _, stored := range all {
		m := llm.Message{Role: stored.Role}
		for _, p := range stored.Parts {
			m.Parts = append(m.Parts, llm.Part{Kind: p.Kind, Text: p.Text, ID: p.ID, Name: p.Name})
		}
		messages = append(messages, m)
	}
	return messages
}
