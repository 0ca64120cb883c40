package config

// VetYAML holds YAML that is not a config, and may have several documents, to a config's limits.
// It returns the source as UTF-8 with plain line ends, for a parser that can then be trusted with it.
func VetYAML(filename string, source []byte) ([]byte, error) {
	t := &tree{faults: &faults{}, file: filename, anchors: map[string]*anchor{}, several: true}
	for _, document := range t.parse(source) {
		if t.build(document.Body); t.weight > maxWeight {
			t.errorf(Pos{File: filename}, "the file is too large once its aliases are written out; use fewer of them")
			break
		}
	}
	return decode(source), t.err()
}
