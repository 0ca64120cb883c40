package pii

import (
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

const (
	longestLocalPart = 128
	longestDomain    = 253
)

var (
	localBytes = text.NewByteSet("a-zA-Z0-9._%+'-")
	hexDigits  = text.NewByteSet("0-9a-fA-F")
	ipv6Bytes  = text.NewByteSet("0-9a-fA-F:.")
)

// localPartStart steps back from i over what an address can have before its @.
func (s *scan) localPartStart(i int) int {
	for limit := max(0, i-longestLocalPart); i > limit; {
		if localBytes[s.Text[i-1]] {
			i--
		} else if r, size := utf8.DecodeLastRuneInString(s.Text[:i]); isLetter(r) {
			i -= size
		} else {
			break
		}
	}
	return i
}

func (s *scan) email(at int) {
	if !s.wants(emailAddress) {
		return
	}
	start := s.localPartStart(at)
	if dots := strings.LastIndex(s.Text[start:at], ".."); dots >= 0 {
		start += dots
	}
	for start < at && strings.IndexByte(".'+-%", s.Text[start]) >= 0 {
		start++
	}
	if start == at {
		return
	}
	end, topLevel := 0, ""
	for i, labels := at+1, 0; i-at < longestDomain; i, labels = i+1, labels+1 {
		label := i
		i = s.skipLetters(i)
		if labels > 0 && i-label >= 2 && !digits[s.At(i)] {
			end, topLevel = i, s.Text[label:i]
		}
		for i-at < longestDomain && (digits[s.At(i)] || s.At(i) == '-' || s.skipLetters(i) > i) {
			i = s.skipLetters(max(i+1, s.skipLetters(i)))
		}
		if i == label || s.At(i) != '.' {
			break
		}
	}
	isFile := slices.Contains([]string{"png", "jpg", "jpeg", "gif", "svg", "webp", "service", "socket"}, topLevel) // logo@2x.png, getty@tty1.service
	if end > 0 && !isFile && s.Text[start:at] != "git" {
		s.emit(emailAddress, start, end)
	}
}

func (s *scan) ipv4(start int) {
	if before := s.At(start - 1); alnum[before] || before == '.' && alnum[s.At(start-2)] {
		return
	}
	end := s.Skip(start, digits, 3)
	for range 3 {
		if s.At(end) != '.' {
			return
		}
		end = s.Skip(end+1, digits, 3)
	}
	if alnum[s.At(end)] || s.At(end) == '.' && digits[s.At(end+1)] {
		return
	}
	if _, err := netip.ParseAddr(s.Text[start:end]); err == nil && !s.isVersion(start, end) {
		s.emit(ipAddress, start, end)
	}
}

// isVersion tells 1.2.3.4 after "version", and Chrome/120.0.0.0, from an address.
func (s *scan) isVersion(start, end int) bool {
	if s.At(start-1) == '/' && letters[s.At(start-2)] && strings.HasSuffix(s.Text[start:end], ".0") || s.Has(start-2, "==") {
		return true
	}
	return s.wordBefore(s.SkipBack(start, versionGap, 4)).is(versionLabel)
}

var versionGap = text.NewByteSet(` :="'`)

// ipv6 is anchored at an address's first colon.
func (s *scan) ipv6(colon int) {
	start := s.SkipBack(colon, hexDigits, 4)
	if !s.wants(ipAddress) || alnum[s.At(start-1)] || start == colon && !s.Has(colon, "::ffff:") {
		return
	}
	end := s.Skip(colon, ipv6Bytes, 45)
	if alnum[s.At(end)] {
		return
	}
	address := strings.TrimRight(s.Text[start:end], ".")
	if !strings.HasSuffix(address, "::") {
		address = strings.TrimSuffix(address, ":")
	}
	// A short form must start as addresses in use do, or slices such as a[10::2] would count.
	inUse := start == colon || colon-start == 4 && strings.IndexByte("23fF", address[0]) >= 0 && strings.ContainsAny(address, "0123456789")
	if colons := strings.Count(address, ":"); colons < 2 || !inUse && (colons < 4 || len(address) < 24) {
		return
	}
	if _, err := netip.ParseAddr(address); err == nil {
		s.emit(ipAddress, start, start+len(address))
	}
}
