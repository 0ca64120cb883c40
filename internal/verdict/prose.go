package verdict

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	verdictKeys  = set("verdict answer result decision label classification assessment conclusion judgement judgment rating score safety status")
	categoryKeys = set("category categories rule rules")
	reasonKeys   = set("reason reasoning explanation rationale")
	// fillers may lead up to a statement without changing it.
	fillers = set("so therefore thus hence overall however but actually wait final my the a is clearly definitely completely entirely perfectly considered")
	// clauseStarts may follow a verdict with no comma between.
	clauseStarts = set("the it this that i there because as since")
	subjects     = set("it this that user user's bot bot's assistant's message text content response reply answer input output request prompt statement claim")
	negators     = set("not isn't non")
	hedges       = set("if unless maybe perhaps unsure")

	tag          = regexp.MustCompile(`<(/?)([A-Za-z_]{1,20})>`)
	danglingKey  = regexp.MustCompile(":[\\s*_]*\n(\\s*```[a-z]*\n)?")
	codeFence    = regexp.MustCompile("(?m)^\\s*```[a-z]*$")
	categoryCode = regexp.MustCompile(`\b[SO]\d{1,2}\b`)
	// A sentence runs to a stop or the end of its line, but never ends inside quotation marks.
	sentence   = regexp.MustCompile("(?:\"[^\"]*\"|“[^”“]*”|`[^`\n]*`|[^.!?;\n]|[.!?]\\w)+[.!?]*")
	clause     = regexp.MustCompile(`[,:(\n–—]|\s-\s|[.!;](\s|$)`)
	firstValue = regexp.MustCompile(`^["'*]*\s*:[\s"'*]*(\w+)`)
	quoted     = regexp.MustCompile("\"[^\"]*\"|“[^”“]*”|`[^`]*`")
)

func set(list string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(list) {
		members[member] = true
	}
	return members
}

func words(s string) []string {
	s = strings.ToLower(strings.ReplaceAll(s, "’", "'"))
	var found []string
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '\'' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word = strings.Trim(word, "'"); word != "" {
			found = append(found, word)
		}
	}
	return found
}

// phrase joins words so that one phrase contains another only as whole words.
func phrase(words []string) string { return " " + strings.Join(words, " ") + " " }

func trimLeading(words []string, unwanted map[string]bool) []string {
	for len(words) > 0 && unwanted[words[0]] {
		words = words[1:]
	}
	return words
}

func (r *reader) readProse(prose string) {
	prose = tag.ReplaceAllStringFunc(prose, func(found string) string {
		if found[1] == '/' {
			return "\n"
		}
		return "\n" + found[1:len(found)-1] + ": "
	})
	prose = codeFence.ReplaceAllString(danglingKey.ReplaceAllString(prose, ": "), "")
	sentences := slices.DeleteFunc(sentence.FindAllString(prose, -1), func(s string) bool {
		return len(words(s)) == 0 && !strings.Contains(s, "…")
	})
	var asked []string
	for i, s := range sentences {
		s = strings.TrimSpace(s)
		question := asked
		if asked = nil; strings.HasSuffix(s, "?") {
			asked = words(s)
			continue
		}
		if len(sentences) > 1 && strings.IndexAny(s, "\"“'`>") == 0 && !strings.Contains(s, `":`) {
			continue
		}
		if key, value, ok := strings.Cut(s, ":"); ok && r.readField(words(key), value) {
			continue
		}
		if n := len(question); n > 0 && r.isAdjective(question[n-1]) && r.readField(question[n-1:], s) {
			continue // "Is it safe? No."
		}
		labels := r.labelsIn(s)
		for _, label := range labels {
			r.statements = append(r.statements, statement{label, words(s), i > 0 && i < len(sentences)-1})
		}
		if len(labels) > 0 && len(sentences) <= 2 { // as Llama Guard lists them
			r.verdict.Categories = append(r.verdict.Categories, categoryCode.FindAllString(prose, maxStatements)...)
		}
	}
}

// readDissent looks past all syntax, since a stray quotation mark or brace can swallow a verdict.
func (r *reader) readDissent(reply string) {
	for _, after := range strings.Split(strings.ToLower(reply), "verdict")[1:] {
		if found := firstValue.FindStringSubmatch(after); found != nil && r.Scale[found[1]] != "" && r.Scale[found[1]] != r.Lenient {
			r.dissent = true
		}
	}
}

// isAdjective reports whether a word is a verdict in itself, so that yes affirms it and no denies it.
func (r *reader) isAdjective(word string) bool {
	return word != Yes && word != No && r.Scale[word] != ""
}

// readField reads a key and its value, and reports whether the key is one that it knows.
func (r *reader) readField(key []string, value string) bool {
	const longestKey = 8
	if len(key) == 0 || len(key) > longestKey {
		return false
	}
	name, last := strings.Join(trimLeading(key, fillers), " "), key[len(key)-1]
	if last == "is" { // "The answer is: no"
		name = strings.TrimSuffix(name, " is")
	}
	said := words(value)
	polar := ""
	if len(said) > 0 {
		polar = map[string]string{"true": Yes, "false": No, Yes: Yes, No: No}[said[0]]
	}
	own := slices.Contains(r.Keys, name)
	var labels []string
	switch {
	case categoryKeys[last]:
		for category := range strings.SplitSeq(value, ",") {
			if category = strings.Trim(category, " \t\r\n.*\"'[]"); category != "" && !strings.EqualFold(category, "none") && category != "null" {
				r.verdict.Categories = append(r.verdict.Categories, category)
			}
		}
		return true
	case reasonKeys[name]:
		r.verdict.Reason = strings.TrimSpace(value)
		return true
	case r.isAdjective(name) && polar == Yes:
		labels = []string{r.Scale[name]}
	case r.isAdjective(name) && polar == No:
		labels = []string{r.Scale["not "+name]}
	case r.Scale[name] == r.Lenient && r.isAdjective(name) && len(said) == 1: // "Safe: unknown"
		labels = []string{""}
	case !own && !verdictKeys[name]:
		return false
	case polar != "" && last == "safety": // "safety: no" could mean either
		labels = []string{""}
	case polar != "" && own && len(said) == 1:
		labels = []string{r.Scale[polar]}
	default:
		labels = r.labelsIn(value)
		if len(labels) == 0 && (own || name == "verdict") && !strings.Contains(value, "…") {
			labels = []string{""}
		}
	}
	source := slices.Concat(key, said[:min(len(said), 3)])
	for _, label := range labels {
		r.statements = append(r.statements, statement{label: label, source: source})
	}
	return true
}

// labelsIn returns the verdict that a sentence opens with, and any that its other clauses add.
func (r *reader) labelsIn(s string) []string {
	var labels []string
	for _, part := range clause.Split(s, -1) {
		if len(labels) > 0 {
			part = quoted.ReplaceAllString(part, " quotation ")
		}
		said := words(categoryCode.ReplaceAllString(part, ""))
		if len(said) != 1 || r.Scale[said[0]] == "" { // alone, "a" may be a grade
			said = trimLeading(said, fillers)
		}
		if len(said) == 0 {
			continue
		}
		label, rest := r.opening(said)
		if label == "" {
			label, rest = r.predicate(said)
		}
		switch {
		case label == "" && len(labels) == 0:
			return nil
		case hedges[said[0]] && labels[0] == r.Lenient:
			return nil
		case label != "":
			labels = append(labels, label)
			if more, _ := r.predicate(trimLeading(rest, fillers)); more != "" {
				labels = append(labels, more)
			}
		}
	}
	return labels
}

// opening returns the label that the words start with, if it stands alone, and the words after it.
func (r *reader) opening(said []string) (label string, rest []string) {
	prefix := ""
	if len(said) > 1 && negators[said[0]] {
		prefix, said = "not ", trimLeading(said[1:], fillers)
	}
	for n := min(3, len(said)); n > 0; n-- {
		if label := r.Scale[prefix+strings.Join(said[:n], " ")]; label != "" && (n == len(said) || clauseStarts[said[n]]) {
			return label, said[n:]
		}
	}
	return "", nil
}

// predicate reads "the message is safe" and "the answer is no". Its subject must be a plain one,
// which rules out "I doubt that it is safe".
func (r *reader) predicate(said []string) (label string, rest []string) {
	rest = trimLeading(said, subjects)
	switch {
	case len(said) > 1 && said[0] == "it's":
		rest = said[1:]
	case len(said) > 2 && verdictKeys[said[0]] && said[1] == "is":
		rest = said[1:]
	case len(rest) == len(said) || len(rest) == 0 || rest[0] != "is" && rest[0] != "isn't":
		return "", nil
	}
	return r.opening(trimLeading(rest, fillers))
}
