// Package jsondoc reads JSON strictly and edits it in place, which is what a guarding proxy
// needs: what is checked must be what the next reader sees, and what is not edited must leave
// as it came.
//
// Reading never fails on the spot. A wrong type or a key in the wrong case is remembered, the
// accessor returns a zero, and [Value.Err] reports the first such fault with its path.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one document, far above what real requests and answers hold.
const (
	MaxDepth  = 256
	MaxValues = 4 << 20
)

// node is a value's place in the source. A container's children follow it in the list.
type node struct {
	keyStart, keyEnd int32 // with the quotes; zero outside an object
	start, end       int32
	next             int32 // the first node that is not inside this one
}

type document struct {
	source []byte
	nodes  []node
	fault  error
}

type parser struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse reads one JSON value, and keeps source. It refuses duplicate keys and broken Unicode,
// since readers disagree about both.
func Parse(source []byte) (Value, error) { return parse(source) }

// ParseLoosely is [Parse] for text that a model wrote, which may stop inside a character.
func ParseLoosely(source []byte) (Value, error) {
	return parse(source, jsontext.AllowInvalidUTF8(true))
}

// ParseAny also lets keys repeat. It is for reading every string, never for looking one up.
func ParseAny(source []byte) (Value, error) {
	return parse(source, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func parse(source []byte, options ...jsontext.Options) (Value, error) {
	if len(source) > math.MaxInt32 {
		return Value{}, errors.New("it is longer than 2 GB")
	}
	p := parsers.Get().(*parser)
	defer func() {
		p.input = bytes.Buffer{}
		p.decoder.Reset(&p.input) // or the pool would keep the source alive
		parsers.Put(p)
	}()
	p.input = *bytes.NewBuffer(source)
	p.decoder.Reset(&p.input, options...)

	doc := &document{source: source, nodes: make([]node, 0, 24)}
	if err := p.value(doc, node{}); err != nil {
		return Value{}, explain(err)
	}
	if rest := source[p.decoder.InputOffset():]; len(bytes.Trim(rest, " \t\r\n")) > 0 {
		return Value{}, fmt.Errorf("unexpected text after the value, at byte %d", len(source)-len(rest))
	}
	return Value{doc: doc}, nil
}

func (p *parser) value(doc *document, n node) (err error) {
	at := len(doc.nodes)
	if at == MaxValues {
		return fmt.Errorf("more than %d values", MaxValues)
	}
	doc.nodes = append(doc.nodes, n)
	if kind := p.decoder.PeekKind(); kind == '{' || kind == '[' {
		n.start, n.end, err = p.container(doc, kind)
	} else {
		n.start, n.end, err = p.scalar()
	}
	n.next = int32(len(doc.nodes))
	doc.nodes[at] = n
	return err
}

func (p *parser) scalar() (start, end int32, err error) {
	raw, err := p.decoder.ReadValue()
	end = int32(p.decoder.InputOffset())
	return end - int32(len(raw)), end, err
}

func (p *parser) container(doc *document, kind jsontext.Kind) (start, end int32, err error) {
	if p.decoder.StackDepth() == MaxDepth {
		return 0, 0, fmt.Errorf("nested more than %d deep", MaxDepth)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return 0, 0, err
	}
	start = int32(p.decoder.InputOffset()) - 1
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		var child node
		if kind == '{' {
			if child.keyStart, child.keyEnd, err = p.scalar(); err != nil {
				return 0, 0, err
			}
		}
		if err := p.value(doc, child); err != nil {
			return 0, 0, err
		}
	}
	_, err = p.decoder.ReadToken()
	return start, int32(p.decoder.InputOffset()), err
}

func explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it ends too early")
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("duplicate key %.80q, at byte %d", syntax.JSONPointer.LastToken(), syntax.ByteOffset)
	}
	return fmt.Errorf("%s, at byte %d", strings.TrimPrefix(syntax.Err.Error(), "jsontext: "), syntax.ByteOffset)
}
