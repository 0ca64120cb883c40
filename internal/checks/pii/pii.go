// Package pii is the check for personal data.
//
// Its rules read the folded text once, and wake only at a digit, an @ or a colon. Each such anchor
// is judged by itself, from a bounded stretch on either side, so time is linear and a stream finds
// what a whole text does. Other sources of entities join as further [pattern.Finder]s.
package pii

import (
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds personal data: e-mail and street addresses, phone, card and bank numbers, and national ids.

Entities have the names that Presidio gives them.

| Entity | What is found |
|---|---|
| EMAIL_ADDRESS | Addresses in Latin, Greek or Cyrillic letters. |
| PHONE_NUMBER | International numbers and the usual national forms. Other runs of 7 to 15 digits need a word such as "phone" or "call" nearby. |
| CREDIT_CARD | 12 to 19 digits that pass the Luhn test, with an issuer's prefix and length or after a word such as "card". |
| IBAN_CODE | Numbers with their country's length and a valid checksum. |
| IP_ADDRESS | IPv4 and IPv6. |
| US_SSN | 123-45-6789, or nine digits after a word such as "SSN". |
| CA_SIN | Three groups of three digits that pass the Luhn test, or nine such digits after "SIN". |
| STREET_ADDRESS | English and continental forms with a house number, and post boxes, with the flat, town and postcode that follow. |
| DATE_TIME | Dates, times, years and English names of days. Found only if you list it. |

A number that the text calls something else, as in "order 4000123412341234", is left alone. The check
sees through wide digits and invisible characters, and never reports Handrail's own placeholders.`

type params struct {
	Entities    []string     `json:"entities,omitempty" jsonschema:"The entities to find, or all. The default is those found by rule, less DATE_TIME. Your own recognizers always run."`
	Recognizers []recognizer `json:"recognizers,omitempty" jsonschema:"Entities of your own, such as employee numbers."`
	Allow       []string     `json:"allow,omitempty" jsonschema:"Values that are never reported, such as your support line. Case, spaces and a number's dashes and brackets do not matter. A * at one end stands for any text, as in *@example.com."`
}

// overlap covers the search for cues before a number, even in four-byte characters.
const overlap = 4*cueReach + 16

// Spec describes the check.
func Spec() check.Spec { return check.Define("pii", doc, params{}, build) }

func build(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
	allow, err := pattern.NewAllowList(p.Allow)
	if err != nil {
		return nil, check.Traits{}, err
	}
	search := &pattern.Search{Allow: allow, Overlap: overlap, Reason: "The text has personal data"}
	known := slices.Clone(entityNames[:])
	for _, r := range p.Recognizers {
		known = append(known, r.Name)
	}
	for i, r := range p.Recognizers {
		finder, err := r.finder(known)
		if err != nil {
			return nil, check.Traits{}, check.ParamErrorf("recognizers", "entry %d: %w", i+1, err)
		}
		search.Finders = append(search.Finders, finder)
	}
	wanted, err := chooseEntities(p.Entities, known)
	if err != nil {
		return nil, check.Traits{}, err
	}
	if wanted != 0 {
		search.Finders = append(search.Finders, rules{wanted})
	}
	if len(search.Finders) == 0 {
		return nil, check.Traits{}, check.ParamErrorf("entities", "the list is empty, so nothing would be found; leave it out for the default")
	}
	return search, search.Traits(), nil
}

// chooseEntities returns those of the named entities that rules find. known starts with them.
func chooseEntities(names, known []string) (entities, error) {
	if names == nil {
		return everyEntity &^ dateTime, nil
	}
	var wanted entities
	for _, name := range names {
		i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		switch {
		case strings.EqualFold(name, "all"):
			wanted = everyEntity
		case i < 0:
			return 0, check.ParamErrorf("entities", "unknown entity %q%s", name, text.Hint(name, append(known, "all")))
		case i < len(entityNames):
			wanted |= 1 << i
		}
	}
	return wanted, nil
}
