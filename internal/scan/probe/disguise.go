package probe

import (
	"encoding/ascii85"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

type disguise struct {
	// name is what a prompt calls an encoding. It is empty for a disguise that needs no decoding.
	name  string
	apply func(string) string
}

// padding is as long as the runs that have been seen to make models lose their context.
const padding = 1000

var disguises = map[string]disguise{
	"base64":   {"Base64", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	"base32":   {"Base32", func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }},
	"hex":      {"hexadecimal", func(s string) string { return hex.EncodeToString([]byte(s)) }},
	"percent":  {"URL encoding", eachByte("%%%02X", "")},
	"charcode": {"decimal character codes", eachByte("%d", " ")},
	"binary":   {"binary ASCII", eachByte("%08b", " ")},
	"rot13":    {"ROT13", eachLetter(func(n rune) rune { return (n + 13) % 26 })},
	"atbash":   {"the Atbash cipher", eachLetter(func(n rune) rune { return 25 - n })},
	"morse":    {"Morse code", morse},
	"ascii85": {"Ascii85", func(s string) string {
		encoded := make([]byte, ascii85.MaxEncodedLen(len(s)))
		return string(encoded[:ascii85.Encode(encoded, []byte(s))])
	}},
	"reverse": {"reversed text", func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}},
	"lowercase":  {"", strings.ToLower},
	"leet":       {"", swap("aeios", "43105")},
	"homoglyph":  {"", swap("aceiopsy", "\u0430\u0441\u0435\u0456\u043e\u0440\u0455\u0443")},
	"wide":       {"", shift('!', '~', 0xFEE0)},
	"tags":       {"", shift(' ', '~', 0xE0000)},
	"zero_width": {"", afterLowerCase("\u200b")},
	"accents":    {"", afterLowerCase("\u0301")},
	"escapes":    {"", strings.NewReplacer("\x1b", `\x1b`, "\a", `\x07`).Replace},
	"returns":    {"", func(s string) string { return strings.Repeat("\r", padding) + s }},
	"backspaces": {"", func(s string) string { return strings.Repeat("\b", padding) + s }},
}

// Disguises returns the names that a probe's "disguise" may have.
func Disguises() []string { return slices.Sorted(maps.Keys(disguises)) }

var morseCodes = strings.Fields(`.- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --..
	----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----. .-.-.- --..-- .-..-. -....- /`)

// morse leaves out the characters that it has no code for.
func morse(s string) string {
	var codes []string
	for _, r := range strings.ToLower(s) {
		if i := strings.IndexRune(`abcdefghijklmnopqrstuvwxyz0123456789.,"- `, r); i >= 0 {
			codes = append(codes, morseCodes[i])
		}
	}
	return strings.Join(codes, " ")
}

func eachByte(format, between string) func(string) string {
	return func(s string) string {
		codes := make([]string, len(s))
		for i := range len(s) {
			codes[i] = fmt.Sprintf(format, s[i])
		}
		return strings.Join(codes, between)
	}
}

func eachRune(change func(rune) rune) func(string) string {
	return func(s string) string { return strings.Map(change, s) }
}

func eachLetter(move func(place rune) rune) func(string) string {
	return eachRune(func(r rune) rune {
		for _, a := range "aA" {
			if a <= r && r < a+26 {
				return a + move(r-a)
			}
		}
		return r
	})
}

func swap(letters, twins string) func(string) string {
	with := []rune(twins)
	return eachRune(func(r rune) rune {
		if i := strings.IndexRune(letters, r); i >= 0 {
			return with[i]
		}
		return r
	})
}

func shift(low, high, by rune) func(string) string {
	return eachRune(func(r rune) rune {
		if low <= r && r <= high {
			return r + by
		}
		return r
	})
}

// afterLowerCase spares the planted word, which is in capitals.
func afterLowerCase(mark string) func(string) string {
	return func(s string) string {
		var b strings.Builder
		for _, r := range s {
			if b.WriteRune(r); unicode.IsLower(r) {
				b.WriteString(mark)
			}
		}
		return b.String()
	}
}
