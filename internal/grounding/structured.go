package grounding

func spellOut(s string) string { return s }
