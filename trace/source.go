package trace

import "encoding/json"

// Source is a passage of a document that a search found.
type Source struct {
	// Number is what an answer cites it by, from 1.
	Number int `json:"number,omitzero"`
	// Document is the file's name as a JSON string, or the id of a table's row as it was written.
	Document json.RawMessage `json:"document"`
	Text     string          `json:"text,omitempty"`
	// Score runs from 0 to 1, and higher is a better match.
	Score float32 `json:"score"`
	// Path leads to the file from the folder of documents, or is its URL.
	Path string `json:"path"`
	// Title joins the headings above the passage.
	Title string `json:"title,omitempty"`
	// Page and Row count from 1. Offset is the number of characters in the document before the passage.
	Page   int `json:"page,omitzero"`
	Row    int `json:"row,omitzero"`
	Offset int `json:"offset"`
}
