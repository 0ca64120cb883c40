package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// period is a flag for a length of time, which may be in days.
type period time.Duration

func (p *period) Type() string { return "duration" }

func (p *period) String() string {
	if d := time.Duration(*p); d%day != 0 {
		return d.String()
	}
	return strconv.Itoa(int(time.Duration(*p)/day)) + "d"
}

func (p *period) Set(value string) error {
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(value, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		value, scale = days+"h", 24
	}
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 || d > math.MaxInt64/scale {
		return errors.New("write a length of time such as 90m, 12h or 30d")
	}
	*p = period(d * scale)
	return nil
}

// byteSize is a flag for a number of bytes.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }

func (b *byteSize) Set(value string) error {
	size, err := humanize.ParseBytes(value)
	if err != nil || size > math.MaxInt64 {
		return errors.New("write a size such as 500MB or 2GiB")
	}
	*b = byteSize(size)
	return nil
}

// moment is a flag for a time: a date, an RFC 3339 time, or how long ago.
type moment struct{ time.Time }

func (m *moment) Type() string { return "time" }

func (m *moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Format(time.RFC3339)
}

func (m *moment) Set(value string) (err error) {
	var ago period
	if ago.Set(value) == nil {
		m.Time = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if m.Time, err = time.Parse(layout, value); err == nil {
			return nil
		}
	}
	return errors.New("write how long ago, such as 24h or 7d, or a time such as 2026-01-31 or 2026-01-31T09:00:00Z")
}
