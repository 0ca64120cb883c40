package run

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// ReadResults returns each item's last record from the run in dir, in the items' order. It changes
// nothing there, and passes over a damaged line as resuming does.
func ReadResults[R any](dir string) ([]Record[R], error) {
	file, err := os.Open(filepath.Join(dir, resultsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	last := map[int]Record[R]{}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return slices.SortedFunc(maps.Values(last), func(a, b Record[R]) int { return a.Item - b.Item }), nil
		} else if err != nil {
			return nil, err
		}
		if record := (Record[R]{Item: -1}); json.Unmarshal(line, &record) == nil && record.Item >= 0 {
			last[record.Item] = record
		}
	}
}
