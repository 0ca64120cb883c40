package tokenizer

import (
	"errors"
	"fmt"
)

// template lays out a network's input.
type template []slot

// slot holds a special token, or the place of a text.
type slot struct{ id, typeID int32 }

const (
	firstText  = -2
	secondText = -3
)

// setLayout applies one post-processor.
func (t *Tokenizer) setLayout(c *component) (err error) {
	cls, sep := c.CLS.id, c.SEP.id
	switch c.Type {
	case "BertProcessing":
		t.single = template{{cls, 0}, {firstText, 0}, {sep, 0}}
		t.pair = template{{cls, 0}, {firstText, 0}, {sep, 0}, {secondText, 1}, {sep, 1}}
	case "RobertaProcessing":
		t.single = template{{cls, 0}, {firstText, 0}, {sep, 0}}
		t.pair = template{{cls, 0}, {firstText, 0}, {sep, 0}, {sep, 0}, {secondText, 0}, {sep, 0}}
		fallthrough
	case "ByteLevel":
		t.trimSpaces, t.keepFirstSpace = valueOr(c.TrimOffsets, true), valueOr(c.AddPrefixSpace, true)
	case "TemplateProcessing":
		if t.single, err = c.template(c.Single, "A"); err == nil {
			t.pair, err = c.template(c.Pair, "AB")
		}
	default:
		err = unsupported("the post-processor %q", c.Type)
	}
	return err
}

// template reads a layout, which must have places for just these texts.
func (c *component) template(items []templateItem, texts string) (layout template, err error) {
	seen := ""
	for _, item := range items {
		switch {
		case item.Sequence.ID == "A":
			layout = append(layout, slot{firstText, item.Sequence.TypeID})
		case item.Sequence.ID == "B":
			layout = append(layout, slot{secondText, item.Sequence.TypeID})
		case len(c.SpecialTokens[item.SpecialToken.ID].IDs) == 0:
			return nil, fmt.Errorf("the template's token %q has no id", item.SpecialToken.ID)
		}
		seen += item.Sequence.ID
		for _, id := range c.SpecialTokens[item.SpecialToken.ID].IDs {
			layout = append(layout, slot{int32(id), item.SpecialToken.TypeID})
		}
	}
	if seen != texts {
		return nil, errors.New("the template must place each text once, in order")
	}
	return layout, nil
}
