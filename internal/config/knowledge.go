package config

// Knowledge is the "knowledge" key: documents that the gateway answers from.
type Knowledge struct {
	Pos Pos
	// Docs are files, folders and URLs. Relative ones start from Dir.
	Docs    []string
	Dir     string `json:"-"`
	Columns map[string]string
	Filter  map[string][]string
	// ChunkSize and ChunkOverlap are in characters. Top is how many chunks a question gets.
	ChunkSize, ChunkOverlap, Top int
	Search                       string
	Rerank                       bool
	RerankModel                  string
	Rewrite, Reflect, Quote      bool
	Instructions                 string
}

var knowledgeKey = key[loader]{"knowledge", strict(knowledgeKeys.form("docs")), "Documents to answer from.", func(l *loader, v *node) {
	if first := l.claim("knowledge", v); first != nil {
		l.errorf(v.keyPos, "knowledge is also given at %s; put all the documents in one list", first.keyPos)
	}
	k := &Knowledge{Pos: v.keyPos, Dir: l.config.Dir, ChunkSize: 1000, Top: 4, Rewrite: true}
	knowledgeKeys.apply(k, v)
	if v.get("chunk_overlap") == nil {
		k.ChunkOverlap = min(100, k.ChunkSize/10)
	}
	l.config.Knowledge = k
}}

var knowledgeKeys = keys[Knowledge]{
	{"docs", listOf(aString), "Files, folders and URLs of PDF, Markdown, HTML, DOCX, text or tables.",
		func(k *Knowledge, v *node) { k.Docs = textsOf(v) }},
	{"columns", mapOf(aString), "A table's own names for the columns text, title and id.", func(k *Knowledge, v *node) {
		k.Columns = map[string]string{}
		for _, field := range v.children {
			k.Columns[field.key] = field.text
		}
	}},
	{"filter", mapOf(listOf(aString)), "Use only chunks in which each of these fields fits one of its patterns.", func(k *Knowledge, v *node) {
		k.Filter = map[string][]string{}
		for _, field := range v.children {
			k.Filter[field.key] = textsOf(field)
		}
	}},
	{"chunk_size", between(20, 100_000), "The most characters in a chunk. The default is 1000.",
		func(k *Knowledge, v *node) { k.ChunkSize = int(v.value.(int64)) }},
	{"chunk_overlap", between(0, 50_000), "The most characters that a chunk repeats of the one before. The default is 100.",
		func(k *Knowledge, v *node) { k.ChunkOverlap = int(v.value.(int64)) }},
	{"top", between(1, 100), "How many chunks a question gets. The default is 4.",
		func(k *Knowledge, v *node) { k.Top = int(v.value.(int64)) }},
	{"search", oneOf("hybrid", "bm25", "dense"), "How chunks are ranked. The default is hybrid; bm25 needs no model.",
		func(k *Knowledge, v *node) { k.Search = v.text }},
	{"rerank", aBoolean, "Reorder the best chunks with a cross-encoder.",
		func(k *Knowledge, v *node) { k.Rerank = v.is(true) }},
	{"rerank_model", aString, "The cross-encoder's Hugging Face name or folder.",
		func(k *Knowledge, v *node) { k.RerankModel = v.text }},
	{"rewrite", aBoolean, "Have the main model make a follow-up question stand alone before the search. The default is true.",
		func(k *Knowledge, v *node) { k.Rewrite = v.is(true) }},
	{"reflect", aBoolean, "Have the main model check its draft against the chunks, and answer again if they do not support it.",
		func(k *Knowledge, v *node) { k.Reflect = v.is(true) }},
	{"quote", aBoolean, "Give callers the text of each source, as the retrieval rails left it, beside its name.",
		func(k *Knowledge, v *node) { k.Quote = v.is(true) }},
	{"instructions", aString, "What the model is told to do with the chunks, in place of the built-in wording.",
		func(k *Knowledge, v *node) { k.Instructions = v.text }},
}

func textsOf(list *node) (texts []string) {
	for _, item := range list.children {
		texts = append(texts, item.text)
	}
	return texts
}
