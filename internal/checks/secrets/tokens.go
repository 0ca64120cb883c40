package secrets

import (
	"math"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

var (
	digits      = text.NewByteSet("0-9")
	letters     = text.NewByteSet("a-zA-Z")
	alnum       = text.NewByteSet("a-zA-Z0-9")
	upperAlnum  = text.NewByteSet("A-Z0-9")
	hex         = text.NewByteSet("0-9a-fA-F")
	word        = text.NewByteSet("a-zA-Z0-9_")
	urlSafe     = text.NewByteSet("a-zA-Z0-9_-")
	dotted      = text.NewByteSet("a-zA-Z0-9_.-")
	path        = text.NewByteSet("a-zA-Z0-9_/-")
	base64Bytes = text.NewByteSet("a-zA-Z0-9+/=")
	blanks      = text.NewByteSet(" \t")
)

// unlimited is for a run that is read to its end, so that no part of a key stays in the clear.
const unlimited = math.MaxInt

// token is a credential made of a prefix and a run of at least some length.
type token struct {
	label    string
	prefixes string
	body     *text.ByteSet
	least    int
	// exact is for a prefix so short that only the length tells the token from other strings.
	exact bool
}

const awsID = "AWS_ACCESS_KEY_ID"

// tokens must have no prefix twice, even in another case.
var tokens = []token{
	{label: "HANDRAIL_KEY", prefixes: "hr_", body: alnum, least: 40},

	{label: "OPENAI_API_KEY", prefixes: "sk-", body: alnum, least: 20},
	{label: "OPENAI_API_KEY", prefixes: "sk-proj- sk-svcacct- sk-admin- sk-None-", body: urlSafe, least: 20},
	{label: "ANTHROPIC_API_KEY", prefixes: "sk-ant-", body: urlSafe, least: 20},
	{label: "OPENROUTER_API_KEY", prefixes: "sk-or-", body: urlSafe, least: 32},
	{label: "LANGFUSE_KEY", prefixes: "sk-lf-", body: urlSafe, least: 32},
	{label: "HUGGING_FACE_TOKEN", prefixes: "hf_ api_org_", body: alnum, least: 30},
	{label: "REPLICATE_TOKEN", prefixes: "r8_", body: alnum, least: 30},
	{label: "GROQ_API_KEY", prefixes: "gsk_", body: alnum, least: 40},
	{label: "NVIDIA_API_KEY", prefixes: "nvapi-", body: urlSafe, least: 40},
	{label: "XAI_API_KEY", prefixes: "xai-", body: alnum, least: 40},
	{label: "PERPLEXITY_API_KEY", prefixes: "pplx-", body: alnum, least: 40},
	{label: "CEREBRAS_API_KEY", prefixes: "csk-", body: alnum, least: 40},
	{label: "TOGETHER_API_KEY", prefixes: "tgp_v1_", body: urlSafe, least: 32},
	{label: "PINECONE_API_KEY", prefixes: "pcsk_", body: word, least: 40},
	{label: "LANGSMITH_API_KEY", prefixes: "lsv2_pt_ lsv2_sk_", body: word, least: 32},
	{label: "TAVILY_API_KEY", prefixes: "tvly-", body: urlSafe, least: 30},

	{label: awsID, prefixes: "AKIA ASIA ABIA ACCA", body: upperAlnum, least: 16, exact: true},
	{label: "AWS_BEDROCK_KEY", prefixes: "ABSK", body: base64Bytes, least: 100},
	{label: "GOOGLE_API_KEY", prefixes: "AIza", body: urlSafe, least: 30},
	{label: "GOOGLE_OAUTH_TOKEN", prefixes: "ya29.", body: dotted, least: 30},
	{label: "GOOGLE_CLIENT_SECRET", prefixes: "GOCSPX-", body: urlSafe, least: 24},
	{label: "DATABRICKS_TOKEN", prefixes: "dapi", body: hex, least: 32},
	{label: "DIGITALOCEAN_TOKEN", prefixes: "dop_v1_ doo_v1_ dor_v1_", body: hex, least: 60},
	{label: "HEROKU_API_KEY", prefixes: "HRKU-", body: urlSafe, least: 32},
	{label: "NETLIFY_TOKEN", prefixes: "nfp_", body: alnum, least: 32},
	{label: "SUPABASE_KEY", prefixes: "sbp_ sb_secret_", body: urlSafe, least: 30},
	{label: "PLANETSCALE_TOKEN", prefixes: "pscale_tkn_ pscale_pw_ pscale_oauth_", body: urlSafe, least: 32},
	{label: "VAULT_TOKEN", prefixes: "hvs. hvb.", body: urlSafe, least: 24},
	{label: "DOPPLER_TOKEN", prefixes: "dp.pt. dp.st. dp.sa.", body: dotted, least: 40},
	{label: "PULUMI_TOKEN", prefixes: "pul-", body: hex, least: 40},
	{label: "TAILSCALE_KEY", prefixes: "tskey-", body: urlSafe, least: 24},
	{label: "ONEPASSWORD_TOKEN", prefixes: "ops_", body: base64Bytes, least: 200},
	{label: "AGE_KEY", prefixes: "AGE-SECRET-KEY-1", body: upperAlnum, least: 58},

	{label: "GITHUB_TOKEN", prefixes: "ghp_ gho_ ghu_ ghs_ ghr_", body: alnum, least: 30},
	{label: "GITHUB_TOKEN", prefixes: "github_pat_", body: word, least: 40},
	{label: "GITLAB_TOKEN", prefixes: "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent-", body: dotted, least: 20},
	{label: "ATLASSIAN_TOKEN", prefixes: "ATATT3 ATCTT3", body: text.NewByteSet("a-zA-Z0-9_=-"), least: 60},
	{label: "NPM_TOKEN", prefixes: "npm_", body: alnum, least: 32},
	{label: "PYPI_TOKEN", prefixes: "pypi-", body: urlSafe, least: 50},
	{label: "RUBYGEMS_KEY", prefixes: "rubygems_", body: hex, least: 48},
	{label: "DOCKER_TOKEN", prefixes: "dckr_pat_ dckr_oat_", body: urlSafe, least: 24},
	{label: "POSTMAN_API_KEY", prefixes: "PMAK-", body: urlSafe, least: 50},
	{label: "SENTRY_TOKEN", prefixes: "sntrys_ sntryu_", body: text.NewByteSet("a-zA-Z0-9+/=_"), least: 60},
	{label: "GRAFANA_TOKEN", prefixes: "glsa_ glc_", body: text.NewByteSet("a-zA-Z0-9+/=_"), least: 32},
	{label: "NEW_RELIC_KEY", prefixes: "NRAK-", body: upperAlnum, least: 27},
	{label: "LINEAR_API_KEY", prefixes: "lin_api_", body: alnum, least: 32},
	{label: "NOTION_TOKEN", prefixes: "ntn_ secret_", body: alnum, least: 43},
	{label: "FIGMA_TOKEN", prefixes: "figd_", body: urlSafe, least: 32},

	{label: "SLACK_TOKEN", prefixes: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", body: urlSafe, least: 16},
	{label: "SLACK_WEBHOOK", prefixes: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", body: path, least: 32},
	{label: "DISCORD_WEBHOOK", prefixes: "discord.com/api/webhooks/ discordapp.com/api/webhooks/", body: path, least: 60},
	{label: "TWILIO_API_KEY", prefixes: "SK", body: hex, least: 32, exact: true},
	{label: "SENDGRID_API_KEY", prefixes: "SG.", body: dotted, least: 50},
	{label: "MAILGUN_API_KEY", prefixes: "key-", body: hex, least: 32, exact: true},
	{label: "BREVO_API_KEY", prefixes: "xkeysib-", body: urlSafe, least: 64},
	{label: "STRIPE_KEY", prefixes: "sk_live_ sk_test_ rk_live_ rk_test_", body: alnum, least: 16},
	{label: "STRIPE_WEBHOOK_SECRET", prefixes: "whsec_", body: base64Bytes, least: 24},
	{label: "SQUARE_TOKEN", prefixes: "sq0atp- sq0csp-", body: urlSafe, least: 22},
	{label: "SHOPIFY_TOKEN", prefixes: "shpat_ shpss_ shpca_ shppa_", body: hex, least: 32},
	{label: "HUBSPOT_TOKEN", prefixes: "pat-na1- pat-eu1-", body: urlSafe, least: 36},
}

func (s *scan) token(t *token, start, body int) {
	if body < s.bodyEnds[t.body] {
		return
	}
	// Only the first stretch is judged, so that a run full of prefixes is not read for each.
	end := s.Skip(body, t.body, max(t.least+1, 64))
	if end-body < t.least || t.exact && (end-body > t.least || alnum[s.At(end)]) {
		return
	}
	sample := strings.TrimRight(s.Text[body:end], ".")
	if len(sample) < t.least || isBlanked(sample) || isSlug(sample) {
		return
	}
	end = s.Skip(end, t.body, unlimited)
	if s.bodyEnds == nil {
		s.bodyEnds = map[*text.ByteSet]int{}
	}
	s.bodyEnds[t.body] = end
	for s.Text[end-1] == '.' {
		end--
	}
	s.know(t.label, start, end)
	if t.label == awsID {
		s.awsSecretAfter(end)
	}
}

const awsSecret = "AWS_SECRET_ACCESS_KEY"

var awsBytes = text.NewByteSet("a-zA-Z0-9+/")

// awsSecretAfter looks past a key's id, since the two are mostly pasted together.
func (s *scan) awsSecretAfter(id int) {
	for i := id; i < id+80 && s.At(i) != 0; i++ {
		end := s.Skip(i, awsBytes, 41)
		if !awsBytes[s.At(i-1)] && isAWSSecret(s.Text[i:end]) {
			s.guess(awsSecret, i, end)
			return
		}
		i = end
	}
}

func isAWSSecret(value string) bool {
	return len(value) == 40 && all(value, awsBytes) && !all(value, hex) && !isBlanked(value) && !isWordy(value)
}

// webToken finds three parts in base64, of which the first is a JSON object.
func (s *scan) webToken(start int) {
	if !strings.HasPrefix(s.Text[start:], "eyJ") || !s.startsToken(start) || s.At(start-1) == '-' || s.At(start-1) == '_' {
		return
	}
	end, parts := s.Skip(start, urlSafe, unlimited), 1
	for ; parts < 5 && s.At(end) == '.'; parts++ { // an encrypted token has five
		next := s.Skip(end+1, urlSafe, unlimited)
		if next-end <= 3 || parts >= 3 && next-end <= 16 {
			break
		}
		end = next
	}
	if parts >= 3 && end-start >= 36 {
		s.know("JWT", start, end)
	} else {
		s.knownEnd = max(s.knownEnd, s.Skip(start, urlSafe, unlimited))
	}
}

var (
	armourLabel = text.NewByteSet("A-Z0-9 ")
	// keyGap is what comes between a key's lines when it is indented, quoted or pasted into code.
	keyGap  = text.NewByteSet(" \t\r\n\\\"'`,.>#")
	keyLine = text.NewByteSet(" -[]-~") // printable, up to an escaped line end
)

func (s *scan) privateKey(start, label int) {
	i := s.Skip(label, armourLabel, 40)
	if !s.Has(i, "-----") || !strings.Contains(s.Text[label:i], "PRIVATE KEY") {
		return
	}
	end, longest := 0, 0
	for i, short := i+5, 0; short < 4; {
		i = s.Skip(i, keyGap, 200)
		if s.Has(i, "-----end") && longest >= 6 {
			end = s.Skip(i+len("-----end"), armourLabel, 40)
			if s.Has(end, "-----") {
				end += 5
			}
			break
		}
		next := s.Skip(i, base64Bytes, unlimited)
		switch size := next - i; {
		case size == 0:
			short = 4
		case size < 16 && (s.At(next) == ':' || s.At(next) == '-' && letters[s.At(next+1)]) && end == 0: // Proc-Type: and other headers
			next = s.Skip(next, keyLine, 80)
			short++
		case size >= 16 || end > 0 && s.Text[next-1] == '=':
			end, short = next, 0
		case size > 1: // not the n of \n, nor a +
			short++
		}
		longest, i = max(longest, next-i), next
	}
	if end > 0 {
		s.know("PRIVATE_KEY", start, end)
	}
}
