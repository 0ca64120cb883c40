package models

// Fits refuses a text of over [MaxTextBytes]. It is for checks that give a model a text in pieces.
func Fits(text string) error {
	_, err := measure([]Pair{{First: text}})
	return err
}
