package messages

import (
	"bytes"
	"fmt"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// blockReader decodes the content blocks of a request or, if req is nil, of an answer.
type blockReader struct{ req *llm.Request }

func (r blockReader) read(parts []llm.Part, kind llm.Kind, block jsondoc.Value) []llm.Part {
	switch blockType := block.Get("type").Str(); blockType {
	case "text", "":
		if text := block.Get("text"); text.Exists() {
			parts = append(parts, wire.Part(kind, text))
		}
		if r.req == nil {
			return wire.Fields(wire.Aside(parts, "citations", block.Get("citations")), block, "text", "citations")
		}
		return wire.Fields(parts, block, "text")
	case "thinking":
		thinking := wire.Part(llm.Reasoning, block.Get("thinking"))
		thinking.Sealed = r.req == nil || !block.Get("signature").Empty()
		return wire.Fields(append(parts, thinking), block, "thinking")
	case "redacted_thinking":
		return wire.Fields(parts, block, "data")
	case "tool_use":
		call := wire.JSONPart(llm.ToolCall, block.Get("input"))
		call.ID, call.Name = block.Get("id").Str(), block.Get("name").Str()
		return wire.Fields(append(parts, call), block, "input", "name", "toolset_name")
	case "image":
		return wire.Fields(append(parts, readImage(block.Get("source"))), block, "source")
	case "tool_result", "document", "search_result":
		if r.req != nil {
			return r.readSupplied(parts, kind, blockType, block)
		}
	}
	return r.readOther(parts, kind, block)
}

// readSupplied decodes the blocks in which a caller hands the model text that it did not write.
func (r blockReader) readSupplied(parts []llm.Part, kind llm.Kind, blockType string, block jsondoc.Value) []llm.Part {
	if blockType == "tool_result" {
		parts = wire.Result(parts, block.Get("tool_use_id").Str(), block, "content", "text", r.read)
		return wire.Fields(parts, block, "content", "toolset_name")
	}
	if kind != llm.ToolResult {
		kind = llm.Document
	}
	if blockType == "search_result" {
		return wire.Fields(wire.Content(parts, kind, block.Get("content"), r.read), block, "content")
	}
	source := block.Get("source")
	if sourceType := source.Get("type").Str(); sourceType == "base64" || sourceType == "url" || sourceType == "file" {
		parts = append(parts, wire.Opaque("document"))
	} else {
		parts = wire.Content(parts, kind, source.Get("data"), r.read)
		parts = wire.Content(parts, kind, source.Get("content"), r.read)
		parts = wire.Fields(parts, source, "data", "content")
	}
	return wire.Fields(parts, block, "source")
}

// readOther decodes the calls and results of hosted tools, and types that are yet to be invented.
func (r blockReader) readOther(parts []llm.Part, kind llm.Kind, block jsondoc.Value) []llm.Part {
	blockType := block.Get("type").Str()
	if r.req != nil {
		wire.Native(r.req, fmt.Sprintf("a %.40q block", blockType))
		switch blockType {
		case "compaction":
			wire.Unseen(r.req, "compaction")
		case "container_upload":
			parts = append(parts, wire.Opaque("file"))
		}
	}
	first := len(parts)
	parts = wire.FreeFields(parts, block.Get("input"))
	// Lenient servers put any block's "text" into the prompt.
	if kind == llm.ToolResult && blockType != "tool_reference" || r.req != nil && block.Get("text").Exists() {
		parts = wire.Texts(parts, kind, block, "input")
	} else {
		parts = wire.Fields(parts, block, "input")
	}
	// The provider checks what is shown against its encrypted or signed twin when it comes back.
	if !block.Get("signature").Empty() || hasEncryptedTwin(block) {
		for i := first; i < len(parts); i++ {
			parts[i].Sealed = true
		}
	}
	return parts
}

func hasEncryptedTwin(block jsondoc.Value) bool {
	return !block.Get("input").Exists() && bytes.Contains(block.Raw(), []byte(`"encrypted_content":`))
}

func readImage(source jsondoc.Value) llm.Part {
	url, data, mediaType := source.Get("url"), source.Get("data"), source.Get("media_type").Str()
	switch {
	case data.Kind() == jsondoc.String:
		return wire.Image(func() string { return "data:" + mediaType + ";base64," + data.Str() })
	case url.Kind() == jsondoc.String:
		return wire.Image(url.Str)
	}
	return wire.Opaque("image")
}
