// Package pii is the check for personal data.
//
// Its rules read the folded text once, and wake only at a digit, an @ or a colon. Each such anchor
// is judged by itself, from a bounded stretch on either side, so time is linear and a stream finds
// what a whole text does. Names, places and organisations need a model, which is loaded only when
// one of them is asked for.
package pii

import (
	"context"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds personal data: e-mail and street addresses, phone, card and bank numbers, national ids, and names.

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
| URL | Web addresses that start with http://, https:// or www. Found only if you list it. |
| PERSON, LOCATION, ORGANIZATION | Names in English text, by a local model. Found only if you list them. |

A number that the text calls something else, as in "order 4000123412341234", is left alone, unless it is
grouped as only cards and SSNs are. The check sees through wide digits and invisible characters, and never reports
Handrail's own placeholders.

The model is loaded only for the last three, which all includes. It is far slower than the rules,
holds a stream to the end of each sentence, finds famous names as readily as private ones, and misses
many that are written in lower case.`

type params struct {
	Entities    []string     `json:"entities,omitempty" jsonschema:"The entities to find, or all. The default is those found by rule, less DATE_TIME and URL. Your own recognizers always run."`
	Recognizers []recognizer `json:"recognizers,omitempty" jsonschema:"Entities of your own, such as employee numbers."`
	Allow       []string     `json:"allow,omitempty" jsonschema:"Values that are never reported, such as your support line. Case, spaces and a number's dashes and brackets do not matter. A * at one end stands for any text, as in *@example.com."`
	Threshold   float64      `json:"threshold,omitempty" min:"0" max:"1" jsonschema:"The least probability at which the model's names count. By default all do."`
	models.Source
}

// overlap covers the search for cues before a number, even in four-byte characters.
const overlap = 4*cueReach + 16

const (
	urlEntity = "URL"
	// urlPattern leaves out the punctuation that ends a sentence or closes a bracket.
	urlPattern = `\b(?:https?://|www\.)[\pL\pN][^\s<>"'\x60，。]*[\pL\pN/=]`
)

var defaultModel = models.Source{Model: "dslim/bert-base-NER"}

// Spec describes the check. The library may be nil if no name will be asked for.
func Spec(library *models.Library) check.Spec {
	return check.Define("pii", doc, params{Source: defaultModel}, func(ctx context.Context, env check.Env, p params) (check.Check, check.Traits, error) {
		return build(ctx, library, env, p)
	})
}

func build(ctx context.Context, library *models.Library, env check.Env, p params) (check.Check, check.Traits, error) {
	allow, err := pattern.NewAllowList(p.Allow)
	if err != nil {
		return nil, check.Traits{}, err
	}
	search := &pattern.Search{Allow: allow, Overlap: overlap, Reason: "The text has personal data"}
	known := slices.Concat(entityNames[:], namedEntities, []string{urlEntity})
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
	if p.lists(urlEntity) {
		finder, err := pattern.Terms{Regex: []string{urlPattern}}.Finder(urlEntity)
		if err != nil {
			return nil, check.Traits{}, err
		}
		search.Finders = append(search.Finders, finder)
	}
	if names := slices.DeleteFunc(slices.Clone(namedEntities), func(name string) bool { return !p.lists(name) }); len(names) > 0 {
		search.Finders = append(search.Finders, wholeSentences{})
		c := &withNames{Search: search, wanted: names, threshold: p.Threshold, labels: known}
		return c, search.Traits(), c.load(ctx, library, env.Dir, p.Source)
	}
	if p.Model != defaultModel.Model || p.Endpoint != "" {
		return nil, check.Traits{}, check.ParamErrorf("entities", "a model finds only %s, and this lists none of them", strings.Join(namedEntities, ", "))
	}
	if len(search.Finders) == 0 {
		return nil, check.Traits{}, check.ParamErrorf("entities", "the list is empty, so nothing would be found; leave it out for the default")
	}
	return search, search.Traits(), nil
}

func (p params) lists(entity string) bool {
	return slices.ContainsFunc(p.Entities, func(name string) bool { return strings.EqualFold(name, entity) || strings.EqualFold(name, "all") })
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
