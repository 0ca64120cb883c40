package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"
)

// asJSON keeps a value in a text column.
type asJSON struct{ value any }

func (c asJSON) Value() (driver.Value, error) {
	encoded, err := json.Marshal(c.value)
	return string(encoded), err
}

func (c asJSON) Scan(column any) error {
	var encoded sql.Null[[]byte]
	if err := encoded.Scan(column); err != nil {
		return err
	}
	return json.Unmarshal(encoded.V, c.value)
}

// asTime reads a column of microseconds since 1970. NULL leaves the time zero.
type asTime struct{ time *time.Time }

func (c asTime) Scan(column any) error {
	var microseconds sql.NullInt64
	err := microseconds.Scan(column)
	if microseconds.Valid {
		*c.time = time.UnixMicro(microseconds.Int64).UTC()
	}
	return err
}
