package config

import (
	"strings"
	"time"
)

// Formats of the schema that stand for a quantity with a unit.
const (
	formatDuration = "handrail-duration"
	formatSize     = "handrail-size"
)

func asFloat(number any) (float64, bool) {
	if whole, ok := number.(int64); ok {
		return float64(whole), true
	}
	f, ok := number.(float64)
	return f, ok
}

// parseDuration returns a positive [time.Duration], or nil.
func parseDuration(s string) any {
	if parseNumber(s) != nil {
		s += "s"
	}
	d, err := time.ParseDuration(strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(s)))
	if err != nil || d <= 0 {
		return nil
	}
	return d
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "kb": 1 << 10, "ki": 1 << 10, "kib": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mi": 1 << 20, "mib": 1 << 20,
	"g": 1 << 30, "gb": 1 << 30, "gi": 1 << 30, "gib": 1 << 30,
}

// parseSize returns a number of bytes as an int, or nil.
func parseSize(s string) any {
	s = strings.ToLower(s)
	digits := strings.TrimRight(s, "kmgib")
	number, _ := asFloat(parseNumber(strings.TrimSpace(digits)))
	bytes := number * sizeUnits[s[len(digits):]]
	if bytes < 1 || bytes > 1<<30 {
		return nil
	}
	return int(bytes)
}
