package secrets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// This file judges whether a value looks like a real credential.

var (
	printable  = text.NewByteSet(" -~")
	lowers     = text.NewByteSet("a-z")
	capitals   = text.NewByteSet("A-Z")
	variable   = text.NewByteSet("A-Z_")
	expression = text.NewByteSet("a-zA-Z0-9_.:*&?-")
	keyBytes   = text.NewByteSet("a-zA-Z0-9_+/=.~%:|!@#$^&*-")

	standInParts = strings.Fields("your example changeme change_me change-me placeholder redacted replace insert dummy _here -here xxxx *** ... ${ {{ ••")
	standIns     = strings.Fields(`password passwd pass pwd pw secret mypassword mysecret token key string none null nil undefined true false
		required optional hidden test xxx`)
)

func all(s string, set *text.ByteSet) bool { return count(s, set) == len(s) }

func count(s string, set *text.ByteSet) (n int) {
	for i := range len(s) {
		if set[s[i]] {
			n++
		}
	}
	return n
}

// isBlanked recognises a key that someone has crossed out.
func isBlanked(body string) bool {
	return 2*(strings.Count(body, "x")+strings.Count(body, "X")) > len(body)
}

// isSlug recognises words strung together in one case, as in pypi-publish-action or YOUR_KEY_HERE.
func isSlug(body string) bool {
	return strings.ContainsAny(body, "_-.") && min(count(body, lowers), count(body, capitals)) == 0 && isWordy(body)
}

// isStandIn recognises a reference, a template's field or a reminder to put the real thing here.
func isStandIn(value string) bool {
	if len(value) < 3 || strings.IndexByte("<{[(", value[0]) >= 0 || strings.Trim(value, value[:1]) == "" {
		return true
	}
	if value[0] == '$' && (value[1] == '(' || all(value[1:], word) && isWordy(value[1:])) || value[0] == '%' && (value[1] == '(' || value[len(value)-1] == '%') {
		return true
	}
	if len(value) > 64 { // a long random string spells some word by chance
		return isBlanked(value)
	}
	lower := strings.ToLower(value)
	return slices.Contains(standIns, lower) || all(value, variable) && strings.Contains(value, "_") ||
		slices.ContainsFunc(standInParts, func(part string) bool { return strings.Contains(lower, part) })
}

// isCode recognises an unquoted variable or field, such as cfg.db.password or sha256Sum.
func isCode(value string) bool {
	name := strings.TrimRight(value, "0123456789")
	if name == "" || !all(value, expression) || digits[value[0]] {
		return false
	}
	lower := strings.ToLower(value)
	refers := strings.ContainsAny(value, "._") || len(value)-len(name) <= 1 && (strings.Contains(lower, "pass") || strings.Contains(lower, "pwd"))
	return isWordy(name) && (refers || name == value && count(name, digits) == 0) && len(value)-len(name) <= 3
}

// remark matches what is said of a password: how it is stored, or how long it is.
var remark = regexp.MustCompile(`^(?:(?i:(?:sha|aes|utf)-?(?:1|8|128|256|512)|md5|base64|argon2(?:id)?|pbkdf2|2fa|wpa[23])(?:-[a-z]{3,}ed)?|\d{1,3}(?:-\d{1,3})?-(?:char|character|digit|letter|bit|stellig)s?)$`)

func isRemark(value string) bool { return len(value) <= 32 && remark.MatchString(value) }

// isWordy reports whether a value is mostly made of words, in any style of naming.
func isWordy(value string) bool {
	r := text.Reader{Text: value}
	inWords, numbers, scraps := 0, 0, 0
	for i := 0; i < len(value); {
		end := r.Skip(r.Skip(i, capitals, 1), lowers, unlimited)
		if capitalsEnd := r.Skip(i, capitals, unlimited); capitalsEnd > end {
			end = capitalsEnd
		}
		switch size := end - i; {
		case size >= 3 && size <= 14 && strings.ContainsAny(value[i:end], "aeiouyAEIOUY"):
			inWords += size
		case size > 0 && size <= 4 && !alnum[r.At(i-1)] && !alnum[r.At(end)]: // db, cfg
			inWords += size
		case size == 0 && digits[value[i]]:
			end = r.Skip(i, digits, unlimited)
			numbers++
		case size > 0:
			scraps++
		}
		i = max(end, i+1)
	}
	return numbers+scraps <= 2 && 4*inWords >= 3*count(value, letters) && inWords > count(value, digits)
}

// isRandom reports whether a value looks like a key that a machine made.
func isRandom(value string) bool {
	if len(value) < 12 || !all(value, keyBytes) || isLocation(value) || isWordy(value) {
		return false
	}
	if count(value, digits) > 0 {
		return count(value, letters) > 0
	}
	return len(value) >= 20 && count(value, capitals) > 2 && count(value, lowers) > 2
}

// isPassword reports whether a value could be one that a person chose. Letters alone count only
// where the value is surely a literal.
func isPassword(value string, literal bool) bool {
	if len(value) < 6 || isLocation(value) || !all(value, printable) && count(value, digits) == 0 {
		return false
	}
	if count(value, digits) > 0 || strings.ContainsAny(strings.TrimRight(value[1:], "!"), "!@#$%^&*+") {
		return count(value, alnum) >= 4
	}
	lower := strings.ToLower(value)
	isLabel := strings.Contains(lower, "pass") || strings.Contains(lower, "pwd") || capitals[value[0]] && all(value[1:], lowers)
	return literal && len(value) >= 8 && !isLabel && !strings.ContainsAny(value, "._:/")
}

func isLocation(value string) bool {
	return strings.Contains(value, "://") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") ||
		strings.HasPrefix(value, "arn:") || value[0] == '/' && (strings.Contains(value, ".") || isWordy(value))
}
