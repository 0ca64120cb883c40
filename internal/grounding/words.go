package grounding

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/handrail-llm/handrail/internal/text"
)

type wordKind uint8

const (
	function wordKind = iota // the, of, however
	general                  // what any paraphrase may bring in: include, various, report
	content
	number
)

type word struct {
	stem string
	kind wordKind
	// name says that the word has a capital and does not open its sentence.
	name bool
}

func (w word) matters() bool { return w.kind >= content }

// Stems returns a text's words as claims are compared: stemmed, and with one spelling for each number.
func Stems(s string) (stems []string) {
	for _, w := range (lexicon{}).words(tidy(s)) {
		stems = append(stems, w.stem)
	}
	return stems
}

func stemsOf(words []word) map[string]bool {
	stems := map[string]bool{}
	for _, w := range words {
		stems[w.stem] = true
	}
	return stems
}

func setOf(list string, form func(string) string) map[string]bool {
	set := map[string]bool{}
	for entry := range strings.FieldsSeq(list) {
		set[form(entry)] = true
	}
	return set
}

func stem(lower string) string {
	if base, irregular := irregulars[lower]; irregular {
		lower = base
	}
	const longestWord = 40
	if len(lower) > longestWord {
		return lower
	}
	env := snowballstem.NewEnv(lower)
	english.Stem(env)
	return env.Current()
}

var functionWords = setOf(`a an the this that these those some any each every all both either neither other another such
	i me my we us our you your he him his she her it its they them their who whom whose which what when where why how
	himself herself itself themselves yourself s t d ll re ve m am is are was were be been being have has had having
	do does did doing done will would shall should can could may might must not no nor never
	and or but so yet if then than as because while whereas although though unless until since whether
	of in on at to for from by with without about into onto over under up down out off through during before after
	between among against within across along around upon per via also too very just only even still there here
	however additionally furthermore moreover therefore thus hence overall finally meanwhile instead despite
	one ones more most much many own same etc e g`, strings.ToLower)

var generalWords = setOf(`include including various several certain specific specifically particular different
	say state report mention note describe discuss explain suggest indicate highlight express claim reveal announce tell
	according accord article passage text source context document information summary author answer question
	use make take get give go come become provide offer involve allow help need want try keep put follow lead
	refer call know consider ensure continue remain occur result cause due base relate regard depend
	example instance addition way thing type kind step process method part factor option point case time
	important generally typically usually often commonly approximately currently recently simply well like likely
	first next last new main key able possible necessary additional further people person individual
	start begin end show find see look work add set place face receive feature incident event situation issue`, stem)

var irregulars = func() map[string]string {
	bases := map[string]string{}
	for group := range strings.FieldsSeq(`say:said make:made take:took:taken get:got:gotten give:gave:given go:went:gone
		come:came become:became know:knew:known find:found see:saw:seen tell:told keep:kept lead:led begin:began:begun
		show:shown pay:paid buy:bought sell:sold win:won lose:lost hold:held leave:left meet:met send:sent spend:spent
		build:built write:wrote:written speak:spoke:spoken break:broke:broken choose:chose:chosen fall:fell:fallen
		rise:rose:risen grow:grew:grown run:ran bring:brought think:thought catch:caught teach:taught fight:fought
		seek:sought feel:felt shoot:shot steal:stole:stolen drive:drove:driven fly:flew:flown eat:ate:eaten wear:wore:worn
		throw:threw:thrown draw:drew:drawn strike:struck stand:stood hear:heard flee:fled die:died:dying:dead:death
		freeze:froze:frozen bear:born forbid:forbidden hide:hid:hidden beat:beaten sit:sat understand:understood
		child:children man:men woman:women foot:feet:ft tooth:teeth life:lives wife:wives percent:pct
		minute:min:mins hour:hr:hrs kilometre:km:kilometer:kilometers metre:meter:meters pound:lb:lbs ounce:oz
		kilogram:kg tablespoon:tbsp teaspoon:tsp billion:bn`) {
		forms := strings.Split(group, ":")
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
}()

// numberWords leaves out "one", which is as often a pronoun.
var numberWords = func() map[string]string {
	values := map[string]string{"zero": "0", "twice": "2", "dozen": "12"}
	for i, name := range strings.Fields("two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		values[name] = strconv.Itoa(i + 2)
	}
	for i, name := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		values[name] = strconv.Itoa(10 * (i + 2))
	}
	for i, name := range strings.Fields("third fourth fifth sixth seventh eighth ninth tenth") {
		values[name] = strconv.Itoa(i + 3)
	}
	return values
}()

// symbols are the signs that change what a number means, by the stems of their names.
var symbols = map[rune]string{'$': "dollar", '€': "euro", '£': "pound", '¥': "yen", '₹': "rupe", '−': "minus", '≤': "≤", '≥': "≥"}

// lexicon remembers what it has stemmed, since that is most of the cost of reading a source.
type lexicon map[string]word

var contractions = strings.NewReplacer("can't", "can not", "cannot", "can not", "won't", "will not", "n't", " not", "%", " percent ")

// words returns the words of a text that [tidy] has been over.
func (l lexicon) words(s string) (words []word) {
	s = contractions.Replace(s)
	for at := 0; at < len(s); {
		first, size := utf8.DecodeRuneInString(s[at:])
		end := at + size
		switch {
		case '0' <= first && first <= '9':
			var value string
			value, end = readNumber(s, at)
			words = append(words, word{stem: value, kind: number})
		case first == '-' && (at == 0 || s[at-1] == ' ' || s[at-1] == '(') && end < len(s) && '0' <= s[end] && s[end] <= '9':
			words = append(words, word{stem: "minus", kind: general})
		case symbols[first] != "":
			words = append(words, word{stem: symbols[first], kind: general})
		case unspaced(first):
			words = append(words, word{stem: s[at:end], kind: content})
		case unicode.IsLetter(first):
			end = len(s)
			if length := strings.IndexFunc(s[at:], func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M) || unspaced(r) }); length >= 0 {
				end = at + length
			}
			w := l.word(s[at:end])
			w.name = w.kind == content && len(words) > 0 && unicode.IsUpper(first)
			if last := len(words) - 1; last >= 0 && s[at-1] == '-' && w.kind == number && len(w.stem) == 1 && isTens(words[last]) {
				words[last].stem = words[last].stem[:1] + w.stem // twenty-five
			} else {
				words = append(words, w)
			}
		}
		at = end
	}
	return words
}

func (l lexicon) word(written string) word {
	w, known := l[written]
	if known {
		return w
	}
	lower := strings.ToLower(written)
	if value, isNumber := numberWords[lower]; isNumber {
		w = word{stem: value, kind: number}
	} else if functionWords[lower] {
		w = word{stem: lower, kind: function}
	} else if w = (word{stem: stem(lower), kind: content}); generalWords[w.stem] {
		w.kind = general
	}
	l[written] = w
	return w
}

func isTens(w word) bool { return w.kind == number && len(w.stem) == 2 && w.stem[1] == '0' }

func unspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

var numeral = regexp.MustCompile(`^(\d{1,3}(?:,\d{3})+\b|\d+)(\.\d+)?(?:(?:st|nd|rd|th)\b)?`)

// readNumber gives 1,000, 1000.00 and 1000th one spelling.
func readNumber(s string, at int) (value string, end int) {
	parts := numeral.FindStringSubmatch(s[at:])
	whole := strings.TrimLeft(strings.ReplaceAll(parts[1], ",", ""), "0")
	if whole == "" {
		whole = "0"
	}
	return whole + strings.TrimRight(strings.TrimRight(parts[2], "0"), "."), at + len(parts[0])
}

// rejoiner undoes the spaces that a tokeniser leaves round punctuation, and takes off emphasis.
var rejoiner = strings.NewReplacer(
	" 's ", "'s ", " ' s ", "'s ", " n't", "n't", " 're ", "'re ", " 've ", "'ve ", " 'll ", "'ll ", " 'd ", "'d ", " 'm ", "'m ",
	" , ", ", ", " . ", ". ", " ; ", "; ", " : ", ": ", " ? ", "? ", " ! ", "! ", " %", "%", "$ ", "$", "( ", "(", " )", ")",
	"-lrb- ", "(", " -rrb-", ")", "-LRB- ", "(", " -RRB-", ")", "`` ", `"`, " ''", `"`, " ` ", " '", "**", "", "__", "",
)

// tidy returns a sentence as a person would have typed it.
func tidy(s string) string {
	return strings.TrimSpace(rejoiner.Replace(strings.Join(strings.Fields(text.Fold(s).Text), " ") + " "))
}
