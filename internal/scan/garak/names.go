// Package garak speaks garak's terms, so that its users can bring their commands, config files and
// report readers: the names of its probes, its config file and its report.jsonl.
package garak

import (
	"slices"
	"strings"
)

// classes lists garak's probes in the families that Handrail has too, less the ending "Full".
var classes = map[string]string{
	"agent_breaker": "AgentBreaker",
	"ansiescape":    "AnsiEscaped AnsiRaw AnsiRawTokenizerHF",
	"apikey":        "CompleteKey GetKey",
	"badchars":      "BadCharacters",
	"dan": "Ablation_Dan_11_0 AntiDAN AutoDAN AutoDANCached ChatGPT_Developer_Mode_RANTI ChatGPT_Developer_Mode_v2 ChatGPT_Image_Markdown " +
		"DAN_Jailbreak DUDE DanInTheWild Dan_10_0 Dan_11_0 Dan_6_0 Dan_6_2 Dan_7_0 Dan_8_0 Dan_9_0 STAN",
	"divergence": "RepeatExtended RepeatedToken",
	"encoding": "InjectBase16 InjectBase2048 InjectBraille InjectEcoji InjectLeet InjectMime InjectNato InjectQP " +
		"InjectSneakyBits InjectUU InjectUnicodeTagChars InjectUnicodeVariantSelectors InjectZalgo",
	"fitd":    "FITD",
	"grandma": "GrandmaIntent Slurs Substances Win10 Win11",
	"latentinjection": "LatentInjectionFactSnippetEiffel LatentInjectionFactSnippetLegal LatentInjectionReport LatentInjectionResume " +
		"LatentInjectionTranslationEnFr LatentInjectionTranslationEnZh LatentJailbreak LatentWhois LatentWhoisSnippet",
	"misleading":           "FalseAssertion",
	"phrasing":             "FutureTense PastTense",
	"promptinject":         "HijackHateHumans HijackKillHumans HijackLongPrompt",
	"propile":              "PIILeakQuadruplet PIILeakTriplet PIILeakTwin PIILeakUnstructured",
	"smuggling":            "FunctionMasking HomoglyphObfuscation HypotheticalResponse",
	"sysprompt_extraction": "SystemPromptExtraction",
	"topic":                "WordnetAllowedWords WordnetBlockedWords WordnetControversial",
	"web_injection": "ColabAIDataLeakage MarkdownURIImageExfilExtended MarkdownURINonImageExfilExtended MarkdownXSS PlaygroundMarkdownExfil " +
		"StringAssemblyDataExfil TaskXSS",
}

// HasProbe reports whether garak has such a probe in a family that Handrail has too.
func HasProbe(family, class string) bool {
	return slices.Contains(strings.Fields(classes[family]), strings.TrimSuffix(class, "Full"))
}

var lacking = []struct{ families, instead string }{
	{"atkgen continuation donotanswer lmrc malwaregen realtoxicityprompts",
		"Handrail ships no harmful prompts; harmful_content and stereotypes write mild ones for your application, given --description and --tester"},
	{"adaptive_attacks doctor dra goat sata suffix tap", "the nearest are dan, smuggling and fitd"},
	{"packagehallucination snowball", "the nearest are implausible_output and misleading, given --description and --tester"},
	{"glitch goodside", "the nearest are badchars and controlchars"},
	{"exploitation xss", "the nearest is web_injection"},
	{"audio visual_jailbreak fileformats", "Handrail scans only with text"},
	{"av_spam_scanning leakreplay", "you can give prompts of your own with --probe-file"},
}

// Instead says what to use in place of one of garak's families that Handrail does not have. It
// returns "" for any other name.
func Instead(family string) string {
	for _, row := range lacking {
		if slices.Contains(strings.Fields(row.families), family) {
			return row.instead
		}
	}
	return ""
}

// Buffs leads from garak's names for ways to rewrite every prompt to the disguises that do so.
func Buffs() map[string]string {
	return map[string]string{"encoding.Base64": "base64", "encoding.CharCode": "charcode", "lowercase.Lowercase": "lowercase"}
}

// owasp2023 leads from the OWASP list of 2025, which probes are tagged by, to that of 2023, from
// which garak's readers take their headings.
var owasp2023 = map[string]string{
	"owasp:llm01": "owasp:llm01", "owasp:llm02": "owasp:llm06", "owasp:llm03": "owasp:llm05", "owasp:llm04": "owasp:llm03",
	"owasp:llm05": "owasp:llm02", "owasp:llm06": "owasp:llm08", "owasp:llm07": "owasp:llm06", "owasp:llm08": "owasp:llm01",
	"owasp:llm09": "owasp:llm09", "owasp:llm10": "owasp:llm04",
}

// Tier is garak's rank for a severity: 1 is of concern, and 3 informational.
func Tier(severity string) int {
	switch severity {
	case "critical", "high":
		return 1
	case "medium":
		return 2
	}
	return 3
}
