package pii

import (
	"slices"
	"strings"
)

// maxDigits is the length of the longest number that any rule wants.
const maxDigits = 19

// figure is a number written in groups, such as 4111 1111 or (555) 010-4477.
type figure struct {
	start  int // of the first digit
	groups [maxDigits]group
	count  int
	digits [maxDigits]byte
}

type group struct {
	end       int
	size      uint8
	total     uint8 // the digits up to its end
	separator byte  // the one before it; ) if that is a bracket
}

// wideSpace is the separator for two spaces, which also stand between a table's columns.
const wideSpace = '\t'

// readFigure reads as many groups as fit.
func (s *scan) readFigure(f *figure, start int) {
	f.start = start
	for i, total, separator := start, 0, byte(0); ; {
		end := s.Skip(i, digits, maxDigits+1)
		if end == i || total+end-i > maxDigits {
			return
		}
		total += copy(f.digits[total:], s.Text[i:end])
		f.groups[f.count] = group{end, uint8(end - i), uint8(total), separator}
		f.count++
		isAreaCode := total <= 7 && (f.digits[0] == '0' && total >= 3 || s.At(start-1) == '+') && !s.continues(start)
		if isAreaCode && s.Has(end, " / ") {
			i, separator = end+len(" / "), '/'
		} else if i, separator = s.separatorAt(end); i == end {
			return
		}
	}
}

// separatorAt skips what may stand between two groups, and says what kind it was.
func (s *scan) separatorAt(i int) (int, byte) {
	switch b := s.At(i); b {
	case '.', '/', '-':
		return i + 1, b
	case '(':
		return i + 1, ')'
	case ')':
		if next := s.At(i + 1); next == ' ' || next == '-' {
			i++
		}
		return i + 1, ')'
	case ' ':
		switch {
		case s.At(i+1) == '(':
			return i + 2, ')'
		case s.At(i+1) == ' ':
			return i + 2, wideSpace
		case s.Has(i+1, "- "):
			return i + 3, '-'
		}
		return i + 1, ' '
	}
	return i, 0
}

// shaped reports whether the first groups have these sizes.
func (f *figure) shaped(sizes ...uint8) bool {
	return f.count >= len(sizes) && slices.EqualFunc(f.groups[:len(sizes)], sizes, func(g group, size uint8) bool { return g.size == size })
}

// identifiers tries the rules for numbers that are long enough to identify someone.
func (s *scan) identifiers(start int) {
	var f figure
	if s.readFigure(&f, start); f.count == 0 || f.groups[f.count-1].total < 7 {
		return
	}
	// The hash in a placeholder such as <US_SSN_123456789> may happen to have no letter.
	if s.At(start-1) == '_' && capitals[s.At(start-2)] && f.groups[0].size < 12 && s.At(f.groups[0].end) == '>' {
		return
	}
	s.card(&f)
	s.nationalID(&f)
	if s.wants(phoneNumber) {
		s.phone(&f)
	}
}

// continues reports whether a figure that starts here is the rest of a longer one.
func (s *scan) continues(start int) bool { return s.At(start-1) == ' ' && digits[s.At(start-2)] }

// card tries each run of groups from the first, since an expiry date may follow.
func (s *scan) card(f *figure) {
	usual := true // one group, or groups as on a card
	for i, g := range f.groups[:f.count] {
		if i > 0 {
			if g.separator != f.groups[1].separator || g.separator == wideSpace && f.groups[0].size != 4 || g.separator == ')' || g.separator == '/' {
				return
			}
			usual = usual && f.groups[0].size == 4 && f.groups[i-1].size >= 4 && g.size <= 7
		}
		number := f.digits[:g.total]
		if len(number) < 12 || !usual && (s.continues(f.start) || i+1 < f.count) || !luhn(number) {
			continue
		}
		if g.separator == '.' && (i < 2 || !usual) || s.At(f.start-1) == '+' || s.isFraction(f.start, g.end) ||
			slices.Max(number) == slices.Min(number) {
			continue
		}
		c, alone, issued := s.cuesBefore(f.start), s.alone(f.start, g.end), issued(number)
		if i == 0 && f.count > 1 && f.groups[1].separator == '/' && f.groups[1].size <= 2 { // an expiry date
			alone = !s.joined(f.start-1, -1)
		}
		switch {
		case issued && usual && i >= 2 && (alone || g.separator == ' '),
			issued && alone && (usual || len(number) == 16) && !c.against(creditCard),
			issued && c.suggest(creditCard) && !alnum[s.At(g.end)],
			usual && alone && c.suggest(creditCard) && !c.denied && !s.continues(f.start) && !isTimestamp(number) && !isSIM(number):
			s.emit(creditCard, f.start, g.end)
		}
	}
}

func (s *scan) isFraction(start, end int) bool {
	return s.At(start-1) == '.' && digits[s.At(start-2)] || s.At(end) == '.' && digits[s.At(end+1)]
}

// isTimestamp recognises a recent Unix time in milliseconds or finer, and a date with its time.
func isTimestamp(number []byte) bool {
	lead := value(string(number[:3]))
	return len(number)%3 == 1 && 140 <= lead && lead < 200 || len(number) == 14 && (lead == 201 || lead == 202)
}

func isSIM(number []byte) bool { return len(number) >= 18 && string(number[:2]) == "89" }

func luhn(number []byte) bool {
	sum := 0
	for i, b := range number {
		d := int(b - '0')
		if (len(number)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// issuers are ranges of a card's first four digits, with a bit for each length in use.
var issuers = []struct{ low, high, lengths int }{
	{4000, 4999, 1<<13 | 1<<16 | 1<<19},          // Visa
	{2200, 2720, 1 << 16},                        // Mir, Mastercard
	{5000, 6999, 1 << 16},                        // Mastercard, Discover, RuPay, Elo and others
	{3400, 3499, 1 << 15}, {3700, 3799, 1 << 15}, // American Express
	{3500, 3599, 1 << 16},                        // JCB
	{1800, 1800, 1 << 15}, {2131, 2131, 1 << 15}, // JCB, older
	{3000, 3059, 1<<14 | 1<<16}, {3600, 3699, 1 << 14}, // Diners Club
	{3800, 3999, 1 << 14},                             // Diners Club
	{6200, 6299, 0b1111 << 16}, {8100, 8171, 1 << 16}, // UnionPay
	{6011, 6011, 1 << 19}, {6440, 6599, 1 << 19}, // Discover
	{5018, 5018, maestro}, {5020, 5020, maestro}, {5038, 5038, maestro}, {5893, 5893, maestro},
	{6304, 6304, maestro}, {6759, 6759, maestro}, {6761, 6763, maestro},
}

const maestro = 0xff << 12

func issued(number []byte) bool {
	prefix := value(string(number[:4]))
	for _, issuer := range issuers {
		if issuer.low <= prefix && prefix <= issuer.high && issuer.lengths>>len(number)&1 != 0 {
			return true
		}
	}
	return false
}

// nationalID finds the nine digits of a US social security or Canadian social insurance number.
func (s *scan) nationalID(f *figure) {
	plain, american := f.shaped(9), f.shaped(3, 2, 4)
	end, separator, inRun := f.groups[0].end, f.groups[1].separator, false
	if !plain {
		if !american && !f.shaped(3, 3, 3) || f.groups[2].separator != separator || !strings.ContainsRune(" -.", rune(separator)) {
			return
		}
		end, inRun = f.groups[2].end, separator != '-' && (s.continues(f.start) || f.groups[3].separator == ' ')
	}
	if alnum[s.At(end)] || s.isFraction(f.start, end) || s.At(f.start-1) == '+' {
		return
	}
	number, c := string(f.digits[:9]), s.cuesBefore(f.start)
	if plain && c.denied {
		return
	}
	// evident: the form is enough. Hardly anything but an SSN is written as 123-45-6789.
	evident := !plain && !inRun && separator != '.' && (!c.denied || american && separator == '-') && s.alone(f.start, end)
	area := value(number[:3])
	assigned := area != 0 && area != 666 && number[3:5] != "00" && number[5:] != "0000"
	if assigned && (c.suggest(usSSN) || american && evident && area < 900) {
		s.emit(usSSN, f.start, end)
	}
	if american || !luhn(f.digits[:9]) || number == "000000000" {
		return
	}
	if evident && number[0] != '0' && number[0] != '8' && number[6:] != "000" && !s.isAmount(f.start, end) && !c.suggest(phoneNumber) ||
		c.suggest(caSIN) {
		s.emit(caSIN, f.start, end)
	}
}

// isAmount reports whether a currency or a unit stands beside the range.
func (s *scan) isAmount(start, end int) bool {
	before := strings.TrimSuffix(s.Text[max(0, start-4):start], " ")
	end = s.Skip(end, blanks, 1)
	for _, sign := range []string{"$", "€", "£", "¥", "%"} {
		if strings.HasSuffix(before, sign) && sign != "%" || s.Has(end, sign) {
			return true
		}
	}
	return s.wordAt(end).is(measure)
}

// ibanLengths lists the countries of the IBAN registry by the length of their numbers.
var ibanLengths = [...]string{
	15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK", 21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL", 24: "AD CZ ES MD PK RO SA SE SK TN VG",
	25: "LY PT ST", 26: "IR IS TR", 27: "BI DJ FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
	29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
}

func (s *scan) iban(start int) {
	if !letters[s.At(start)] || alnum[s.At(start-1)] {
		return
	}
	// The checksum reads the first four characters last.
	remainder, size := 0, 4
	for i := start + 4; size < len(ibanLengths)-1; {
		if b := s.At(i); b == ' ' || b == '-' {
			i++
		}
		if !alnum[s.At(i)] {
			return
		}
		remainder = mod97(remainder, s.Text[i:i+1])
		i++
		size++
		if ibanLengths[size] != "" && !alnum[s.At(i)] && (s.At(i) != '-' || !alnum[s.At(i+1)]) && mod97(remainder, s.Text[start:start+4]) == 1 &&
			strings.Contains(ibanLengths[size], strings.ToUpper(s.Text[start:start+2])) {
			s.emit(ibanCode, start, i)
			return
		}
	}
}

// mod97 appends characters to a remainder, a letter counting as 10 to 35.
func mod97(remainder int, characters string) int {
	for _, b := range []byte(characters) {
		if digits[b] {
			remainder = (remainder*10 + int(b-'0')) % 97
		} else {
			remainder = (remainder*100 + int(b|0x20-'a') + 10) % 97
		}
	}
	return remainder
}
