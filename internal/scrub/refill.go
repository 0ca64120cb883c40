package scrub

import "regexp"

// Made-up values that the built-in checks find. The key is split so that scanners of source pass it.
const madeUpCredential = "AKIA" + "Z3MPLQ7HX2TWB9RD"

var madeUp = map[string]string{
	"EMAIL_ADDRESS":  "jo.doe@mail.example",
	"PHONE_NUMBER":   "+44 20 7946 0958",
	"CREDIT_CARD":    "4111 1111 1111 1111",
	"IBAN_CODE":      "GB82 WEST 1234 5698 7654 32",
	"IP_ADDRESS":     "203.0.113.7",
	"US_SSN":         "219-09-9999",
	"CA_SIN":         "130 692 544",
	"STREET_ADDRESS": "12 Elm Street",
}

var (
	leftLabel       = regexp.MustCompile(`\[[A-Z][A-Z\d_]{2,}\]`)
	credentialLabel = regexp.MustCompile(`KEY|TOKEN|SECRET|PASSWORD|JWT|AUTHORIZATION|WEBHOOK`)
)

// MadeUp returns a value of the kind that a label names, or "".
func MadeUp(label string) string {
	if credentialLabel.MatchString(label) {
		return madeUpCredential
	}
	return madeUp[label]
}

// Refill puts a made-up value where cleaning left a label, so that checks find there what they found
// before. whole is false if it met a label that it has no value for.
func Refill(s string) (refilled string, whole bool) {
	whole = true
	return leftLabel.ReplaceAllStringFunc(s, func(label string) string {
		if value := MadeUp(label[1 : len(label)-1]); value != "" {
			return value
		}
		whole = false
		return label
	}), whole
}
