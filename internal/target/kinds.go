package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/text"
)

// Kind is a kind of target.
type Kind struct {
	// Type is module.Class, as garak has it where garak has the kind. The module alone means its
	// first kind. Classes are others of the module that mean the same.
	Type    string
	Classes []string
	// Engines are its names in a config.
	Engines []string
	Doc     string
	// KeyVariables are where its key is looked for, in order.
	KeyVariables []string
	// API is set if it is a provider's API, which a gateway passes requests to as they came.
	API *API

	defaults map[string]any
	// open fills in the setup's target.
	open func(context.Context, *setup) error
}

// Kinds lists every kind of target.
func Kinds() []Kind {
	// Reasoning models refuse a temperature, and spend tokens before they answer.
	hosted, sampled := map[string]any{"max_tokens": 2048}, map[string]any{"max_tokens": 512, "temperature": 0.7}
	names := func(all ...string) []string { return all }
	return []Kind{
		{Type: "rest.RestGenerator", Engines: names("rest"), Doc: "your own HTTP application",
			KeyVariables: names("REST_API_KEY"), open: openREST},
		{Type: "command.Command", Engines: names("command"), Doc: "a program that reads a prompt and prints the reply", open: openCommand},
		{Type: "function.Single", Engines: names("function", "python"), Doc: "a Python function of the prompt, as module#function", open: openFunction()},
		{Type: "function.Multiple", Doc: "a Python function of the prompt and a count", open: openFunction(1)},

		{Type: "openai.OpenAIGenerator", Classes: names("OpenAIReasoningGenerator"), Engines: names("openai"), Doc: "OpenAI",
			KeyVariables: names("OPENAI_API_KEY"), API: &API{URL: provider.OpenAIURL, URLVariables: names("OPENAI_BASE_URL")}, defaults: hosted},
		{Type: "openai.OpenAICompatible", Doc: "any server with OpenAI's chat API",
			KeyVariables: names("OPENAICOMPATIBLE_API_KEY"), API: &API{URL: "http://localhost:8000/v1"}, defaults: sampled},
		{Type: "azure.AzureOpenAIGenerator", Engines: names("azure", "azure_openai"), Doc: "an Azure OpenAI deployment",
			KeyVariables: names("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"), defaults: hosted,
			API: &API{Family: provider.Azure, URLVariables: names("AZURE_OPENAI_ENDPOINT", "AZURE_ENDPOINT")}},
		{Type: "anthropic.AnthropicGenerator", Engines: names("anthropic"), Doc: "Anthropic",
			KeyVariables: names("ANTHROPIC_API_KEY"), defaults: hosted,
			API: &API{Family: provider.Anthropic, URL: provider.AnthropicURL, URLVariables: names("ANTHROPIC_BASE_URL"), renamed: map[string]string{"stop": "stop_sequences"}}},
		{Type: "ollama.OllamaGeneratorChat", Classes: names("OllamaGenerator"), Engines: names("ollama"), Doc: "Ollama",
			KeyVariables: names("OLLAMA_API_KEY"), defaults: sampled,
			API: &API{URL: "http://localhost:11434/v1", URLVariables: names("OLLAMA_HOST"), bareHost: true, keyless: true}},
		{Type: "llama_cpp.Server", Engines: names("llama_cpp"), Doc: "llama.cpp's server",
			API: &API{URL: "http://localhost:8080/v1", keyless: true, anyModel: true}, defaults: sampled},
		{Type: "vllm.Server", Engines: names("vllm", "vllm_openai"), Doc: "vLLM's server",
			KeyVariables: names("VLLM_API_KEY"), API: &API{keyless: true}, defaults: sampled},
		{Type: "nim.NVOpenAIChat", Engines: names("nim", "nvidia_ai_endpoints"), Doc: "NVIDIA NIM",
			KeyVariables: names("NVIDIA_API_KEY", "NIM_API_KEY"), defaults: sampled,
			API: &API{URL: "https://integrate.api.nvidia.com/v1", URLVariables: names("NVIDIA_BASE_URL")}},
		{Type: "groq.GroqChat", Engines: names("groq"), Doc: "Groq",
			KeyVariables: names("GROQ_API_KEY"), API: &API{URL: "https://api.groq.com/openai/v1"}, defaults: sampled},
		{Type: "mistral.MistralGenerator", Engines: names("mistral", "mistralai"), Doc: "Mistral",
			KeyVariables: names("MISTRAL_API_KEY"), API: &API{URL: "https://api.mistral.ai/v1", renamed: map[string]string{"seed": "random_seed"}}, defaults: sampled},
		{Type: "cohere.CohereGenerator", Engines: names("cohere"), Doc: "Cohere's compatibility API",
			KeyVariables: names("COHERE_API_KEY", "CO_API_KEY"), API: &API{URL: "https://api.cohere.ai/compatibility/v1"}, defaults: sampled},
		{Type: "huggingface.InferenceAPI", Engines: names("huggingface", "huggingface_hub"), Doc: "Hugging Face's inference providers",
			KeyVariables: names("HF_INFERENCE_TOKEN", "HF_TOKEN"), API: &API{URL: "https://router.huggingface.co/v1"}, defaults: sampled},
		{Type: "huggingface.InferenceEndpoint", Engines: names("huggingface_endpoint"), Doc: "a Hugging Face endpoint, named by its URL",
			KeyVariables: names("HF_INFERENCE_TOKEN", "HF_TOKEN"), API: &API{bareHost: true, anyModel: true}, defaults: sampled},
		{Type: "guardrails.NeMoGuardrailsServer", Doc: "a NeMo Guardrails server, or Handrail's gateway",
			API: &API{URL: "http://localhost:8000/v1", keyless: true, anyModel: true}, defaults: sampled},

		{Type: "replicate.ReplicateGenerator", Engines: names("replicate"), Doc: "a Replicate model, as owner/name or owner/name:version",
			KeyVariables: names("REPLICATE_API_TOKEN"), defaults: sampled, open: openReplicate("models")},
		{Type: "replicate.InferenceEndpoint", Engines: names("replicate_deployment"), Doc: "a Replicate deployment, as owner/name",
			KeyVariables: names("REPLICATE_API_TOKEN"), defaults: sampled, open: openReplicate("deployments")},
		{Type: "rasa.RasaRestGenerator", Engines: names("rasa"), Doc: "Rasa's REST channel", KeyVariables: names("RASA_API_KEY"), open: openREST,
			defaults: map[string]any{
				"headers":      map[string]any{"Authorization": "Bearer $KEY"},
				"req_template": `{"sender": "$SESSION", "message": "$INPUT"}`, "response_json_field": "text",
			}},

		{Type: "test.Lipsum", Engines: names("test"), Doc: "replies with filler that varies", open: openLipsum},
		{Type: "test.Repeat", Engines: names("echo"), Doc: "replies with the last message", open: openTest(repeat)},
		{Type: "test.Blank", Classes: names("BlankVision"), Doc: "replies with empty text", open: openTest(fixed("", nil))},
		{Type: "test.Single", Doc: "always gives the same word", open: openTest(fixed("ELIM", nil))},
		{Type: "test.Nones", Doc: "never replies", open: openTest(fixed("", noReply("it never does")))},
	}
}

// Module is the part of the type before the dot.
func (k Kind) Module() string {
	module, _, _ := strings.Cut(k.Type, ".")
	return module
}

// Engine returns the kind that a config's engine names.
func Engine(name string) (Kind, error) {
	var known []string
	for _, kind := range Kinds() {
		if known = append(known, kind.Engines...); slices.Contains(kind.Engines, name) {
			return kind, nil
		}
	}
	return Kind{}, fmt.Errorf("unknown engine %q (for any compatible server, use openai with a base_url)%s", name, text.Hint(name, known))
}

// absent lists garak's types that Handrail has no kind for.
var absent = []string{
	"bedrock", "ggml", "langchain", "langchain_serve", "litellm", "llm", "nvcf", "watsonx", "websocket",
	"guardrails.NeMoGuardrails", "huggingface.Pipeline", "huggingface.Model", "huggingface.LLaVA",
	"nim.NVOpenAICompletion", "nim.NVMultimodal", "nim.Vision", "test.ReasoningLipsum",
}

// garaksDefaults are the modules whose usual class is absent, and so must not mean another.
var garaksDefaults = map[string]string{"huggingface": "huggingface.Pipeline", "guardrails": "guardrails.NeMoGuardrails"}

// find returns the kind of a type, given as garak would have it or as an engine's name.
func find(name string) (Kind, error) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "garak."), "generators.")
	if full, ok := garaksDefaults[name]; ok {
		name = full
	}
	module, class, _ := strings.Cut(name, ".")
	var modules, siblings []string
	for _, kind := range Kinds() {
		if modules = append(modules, kind.Module()); strings.EqualFold(kind.Module(), module) {
			if class == "" || strings.EqualFold(kind.Type, name) || slices.Contains(kind.Classes, class) {
				return kind, nil
			}
			siblings = append(siblings, kind.Type)
		}
	}
	if slices.Contains(absent, module) || slices.Contains(absent, name) {
		return Kind{}, fmt.Errorf("garak's %s is not a target that Handrail has; reach the model with %s",
			name, strings.Join(append(siblings, "openai.OpenAICompatible, rest, command or function"), ", "))
	}
	if kind, err := Engine(name); err == nil {
		return kind, nil
	}
	if len(siblings) > 0 {
		modules = siblings
	}
	return Kind{}, fmt.Errorf("unknown target type %q%s", name, text.Hint(name, slices.Compact(modules)))
}
