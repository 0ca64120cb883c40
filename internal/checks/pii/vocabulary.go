package pii

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

// role is a set of the parts that a word can play near a number.
type role uint32

const (
	street       role = 1 << iota // ends an English street's name, and means little else
	maybeStreet                   // ends one, but also other names
	streetFirst                   // starts a street's name: rue, via, calle
	streetLast                    // ends a name that the number follows: Straße, utca
	particle                      // joins the words of a name: de, van
	unit                          // a part of a building, known by its number
	dwelling                      // a unit that is an address even alone
	direction                     // may follow a street's name
	militaryPost                  // stands for the town in a US forces address
	postBox                       // comes before a box's number
	common                        // never part of a name
	measure                       // makes the number before it a quantity
	phoneLabel                    // says which phone a number is for
	versionLabel                  // says that dotted numbers are no address
	english                       // names a street in another language, but is an everyday English word
	beforeYear                    // says that the number after it is a year
	shortened                     // may take a full stop
	device                        // makes the "drive" after it no street
	month
	weekday
)

const (
	monthNames   = `january february march april may june july august september october november december jan feb mar apr jun jul aug sep sept oct nov dec`
	weekdayNames = `monday tuesday wednesday thursday friday saturday sunday`
)

// The words are in lower case and without accents, as folding leaves them.
var vocabulary = sync.OnceValue(func() map[string]role {
	roles := make(map[string]role, 1024)
	for r, words := range map[role]string{
		street: `street st str avenue ave road rd boulevard blvd lane ln crescent cres terrace parkway pkwy highway hwy mews`,
		maybeStreet: `drive dr court ct place pl way square sq circle cir close trail trl plaza alley row walk gardens grove hill hills
			heights park loop pike path parade quay wharf green ridge crossing point run view vale rise gate ter broadway
			turnpike expressway freeway esplanade promenade circuit cove creek landing manor meadows junction bypass causeway`,
		streetFirst: `rue avenue av avda ave boulevard bd blvd chemin allee impasse quai route place cours via viale vicolo corso piazza
			piazzale largo strada calle c carrer carrera avenida paseo plaza camino carretera ronda rambla rua r travessa praca
			alameda estrada rodovia ul ulica aleja al pl os str bulevardul calea trg nam namesti jalan jl ул улица проспект λεωφορος`,
		streetLast: `strasse straße str gasse weg platz allee ring damm ufer chaussee straat laan plein gracht kade dreef steenweg gade vej
			alle gata gatan gate vagen vag vei veien vegen katu tie utca u ut utja ter korut krt rkp tee tanav mnt iela gatve
			ulica cesta put sokak sok sk caddesi cad cd terrasse`,
		particle:     `de del della delle dei degli di da do dos das du des la le les las los el van von der den am an im d l y e ten ter`,
		unit:         `apt apartment appt apto suite ste flat unit floor fl room rm building bldg box piso etage wohnung`,
		dwelling:     `apt apartment suite flat`,
		direction:    `n s e w ne nw se sw north south east west northeast northwest southeast southwest`,
		militaryPost: `apo fpo dpo`,
		postBox:      `box postfach postbus postboks apartado psc`,
		common: `a an the and or but of in on at to for from by with as is are was were be been it its this that these those i i'm we you
			he she they my our your his her their me us them if when then than so not no has have had will would can could do
			does did please thanks thank hi hello dear per into over under up down across along about after before near more
			other each every all some what where who how why which there here also just only phone tel mobile fax email e-mail
			call visit send address`,
		measure: `usd eur gbp dollars dollar euros euro pounds yen kr people users times percent bytes km m kg mi mile miles meters metres
			feet foot ft minute minutes min mins hour hours day days week weeks month months year years seconds ms million billion
			blocks points items rows tokens mph ns kb mb gb chf sek nok dkk czk kc pln zł huf руб`,
		phoneLabel:   `mobile cell fax office home work phone tel desk direct`,
		versionLabel: `version ver v release build section chapter clause firmware`,
		english:      `via place route plaza gate ring put tie tee cad largo`,
		device:       `hard flash usb thumb google`,
		beforeYear:   `in since by of during until the`,
		shortened: `st str ave av avda rd blvd bd ln dr ct pl sq apt appt ste fl rm bldg ul al os u r c jl nam sok sk cad cd krt rkp mnt
			mt ft ул jan feb mar apr jun jul aug sep sept oct nov dec`,
		month:   monthNames,
		weekday: weekdayNames,
	} {
		for word := range strings.FieldsSeq(words) {
			roles[word] |= r
		}
	}
	return roles
})

// streetEndings finish a street's name that is written as one word.
var streetEndings = strings.Fields(`strasse straße str gasse weg platz allee damm ufer straat laan plein gracht kade dreef dijk singel
	gade vej vænget stræde gatan gata vagen veien vegen vei katu tie kuja polku braut vegur stræti stigur`)

const longestWord = 40

// word is a run of letters, perhaps joined by hyphens or apostrophes. It may be empty.
type word struct {
	text.Range
	roles   role
	capital bool
}

func (w word) is(r role) bool { return w.roles&r != 0 }

func (w word) size() int { return w.End - w.Start }

// isName reports whether the word could be part of a proper name.
func (w word) isName() bool { return w.capital && !w.is(common) }

// isLetter takes in the Latin, Greek and Cyrillic alphabets.
func isLetter(r rune) bool { return 0xC0 <= r && r < 0x530 && r != '×' && r != '÷' }

func (s *scan) skipLetters(i int) int {
	for limit := i + 2*longestWord; i < limit; {
		if b := s.At(i); letters[b] {
			i++
		} else if r, size := utf8.DecodeRuneInString(s.Text[min(i, len(s.Text)):]); isLetter(r) {
			i += size
		} else {
			break
		}
	}
	return i
}

func (s *scan) wordAt(start int) word {
	end := s.skipLetters(start)
	for end > start && end-start < longestWord && (s.At(end) == '-' || s.At(end) == '\'') && s.skipLetters(end+1) > end+1 {
		end = s.skipLetters(end + 1)
	}
	return s.word(start, end)
}

func (s *scan) wordBefore(end int) word {
	start := end
	for start > 0 && end-start <= longestWord {
		r, size := utf8.DecodeLastRuneInString(s.Text[:start])
		joins := (r == '-' || r == '\'') && start < end && letters[s.At(start-2)]
		if !letters[s.Text[start-1]] && !isLetter(r) && !joins {
			break
		}
		start -= size
	}
	return s.word(start, end)
}

func (s *scan) word(start, end int) word {
	w := word{Range: text.Range{Start: start, End: end}}
	if start == end || end-start > longestWord {
		return w
	}
	spelling := s.Text[start:end]
	first, _ := utf8.DecodeRuneInString(spelling)
	w.capital = unicode.IsUpper(first) || len(spelling) > 2 && spelling[1] == '\'' && capitals[spelling[2]] // d'Arc
	var buffer [longestWord]byte
	lower := buffer[:0]
	for _, r := range spelling {
		lower = utf8.AppendRune(lower, unicode.ToLower(r))
	}
	w.roles = vocabulary()[string(lower)]
	return w
}

// endsLikeStreet recognises Hauptstraße and Kerkstraat.
func (s *scan) endsLikeStreet(w word) bool {
	for _, ending := range streetEndings {
		// The shortest endings also finish Katie and the like.
		if stem := w.size() - len(ending); stem >= 3 && w.size() >= 7 && strings.EqualFold(s.Text[w.Start+stem:w.End], ending) {
			return w.capital || len(ending) >= 5
		}
	}
	return false
}
