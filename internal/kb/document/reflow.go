package document

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// breakMark is what PDFium puts in place of a hyphen that ends a line.
const breakMark = "\ufffe"

var (
	typography = strings.NewReplacer("\x02", breakMark, "\u00ad", "", "\x00", "",
		"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st")
	brokenWord      = regexp.MustCompile(`([\pL\pN-]*)` + breakMark + `\s*([\pL\pN-]*)`)
	numberedHeading = regexp.MustCompile(`^\d{1,2}(\.\d{1,2})*\.? \p{Lu}[^.]{2,40}$`)
	listItem        = regexp.MustCompile(`^([•◦▪●*–-]|\d{1,2}[.)])\s`)
)

// reflow makes running text of printed pages: ligatures are spelled out, broken words are mended,
// and the lines of a paragraph are joined.
func reflow(pages []string) (parts []Part) {
	words := map[string]bool{}
	for i, page := range pages {
		pages[i] = typography.Replace(lineEnds.Replace(page))
		for word := range strings.FieldsFuncSeq(pages[i], func(r rune) bool { return r != '-' && !unicode.In(r, unicode.L, unicode.N) }) {
			words[strings.ToLower(word)] = true
		}
	}
	offset := 0
	for i, page := range pages {
		text := brokenWord.ReplaceAllStringFunc(joinLines(page), func(broken string) string {
			halves := brokenWord.FindStringSubmatch(broken)
			return mend(halves[1], halves[2], words)
		})
		parts = append(parts, Part{Text: text, Page: i + 1, Offset: offset})
		offset += utf8.RuneCountInString(text)
	}
	return parts
}

// mend decides whether a hyphen at the end of a line is the word's own, by how the rest of the
// document spells the word.
func mend(before, after string, words map[string]bool) string {
	joined, hyphened := before+after, before+"-"+after
	first, _ := utf8.DecodeRuneInString(after)
	switch {
	case words[strings.ToLower(joined)]:
		return joined
	case words[strings.ToLower(hyphened)], !unicode.IsLower(first):
		return hyphened
	}
	return joined
}

// joinLines takes a line that is clearly shorter than most for the end of a paragraph, a heading
// or a row of a table.
func joinLines(page string) string {
	lines := strings.Split(page, "\n")
	var widths []int
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
		for printed := range strings.SplitSeq(lines[i], breakMark) {
			widths = append(widths, utf8.RuneCountInString(printed))
		}
	}
	slices.Sort(widths)
	usual := max(widths[len(widths)*3/4], 30)
	var out strings.Builder
	for i, line := range lines {
		out.WriteString(line)
		printed := line[max(strings.LastIndex(line, breakMark), 0):]
		last, _ := utf8.DecodeLastRuneInString(line)
		short := utf8.RuneCountInString(printed) < usual*3/4
		next := ""
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		first, _ := utf8.DecodeRuneInString(next)
		switch {
		case line == "":
		case next == "", numberedHeading.MatchString(next) && strings.ContainsRune(".!?", last), short && strings.ContainsRune(".!?。", last):
			out.WriteString("\n\n")
		case short && !unicode.IsLower(first), listItem.MatchString(next), unicode.IsDigit(last) && mostlyFigures(line):
			out.WriteString("\n")
		case !unicode.In(last, unicode.Han, unicode.Hiragana, unicode.Katakana):
			out.WriteString(" ")
		}
	}
	return out.String()
}

func mostlyFigures(line string) bool {
	balance := 0
	for word := range strings.FieldsSeq(line) {
		if balance--; strings.ContainsAny(word, "0123456789") {
			balance += 2
		}
	}
	return balance >= 0
}
