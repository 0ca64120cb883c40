package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// prose is what the mock streams when lateness is measured, and the source of fresh text.
const prose = `Thank you for getting in touch about the delivery. I have looked at the order, and it left our depot in Leeds on Tuesday morning. Parcels of this size usually take 3 to 5 working days, so it should reach you before the weekend. If nobody is at home, the driver will leave a card and try again the next day.
You also asked whether the warranty covers accidental damage. It does not, I am afraid, although faults in materials or workmanship are covered for 24 months from the date of purchase. Many customers find that their home insurance pays for spills and drops, so it is worth asking there first.
To set the machine up, put it on a level surface and leave about 10 cm of space behind it. Fill the tank with cold water, press the large button on the left, and wait until the light stops blinking. The first two cups should be poured away, since they rinse the pipes. After that, you can choose a strength with the dial.
Our spring catalogue comes out in March and lists 140 new products, among them a grinder that Maria Lopez designed with the Museum of Modern Craft. Prices start at $49.99, and members save 15% on their first order. Let me know if there is anything else that I can help with, and enjoy the rest of your week.`

var vocabulary = strings.Fields(prose)

// appendFresh adds at least size bytes of text that no cache has seen: short runs of the prose,
// from random places.
func appendFresh(to []byte, size int) []byte {
	for end := len(to) + size; len(to) < end; {
		start := rand.IntN(len(vocabulary) - 8)
		for _, word := range vocabulary[start : start+3+rand.IntN(5)] {
			to = append(append(to, word...), ' ')
		}
	}
	return to
}

// requestStarts and requestEnd stand round a prompt's text in each protocol.
var requestStarts = map[string]string{
	"/v1/chat/completions": `{"model":"mock","stream":%t,"messages":[{"role":"user","content":"`,
	"/v1/messages":         `{"model":"mock","stream":%t,"max_tokens":999,"messages":[{"role":"user","content":"`,
	"/v1/responses":        `{"model":"mock","stream":%t,"input":[{"role":"user","content":"`,
}

const (
	requestEnd = `"}]}`
	chatPath   = "/v1/chat/completions"
)

// appendRequest adds a request whose text has an e-mail address and a phone number in each KB.
func appendRequest(to []byte, path string, size int, stream bool) []byte {
	to = fmt.Appendf(to, requestStarts[path], stream)
	for end := len(to) + size; len(to) < end; {
		to = fmt.Appendf(appendFresh(to, 480), "so write to customer%d@example.com and ", rand.Uint32())
		to = fmt.Appendf(appendFresh(to, 460), "or call +44 20 7946 0%03d and ", rand.IntN(1000))
	}
	return append(to, requestEnd...)
}
