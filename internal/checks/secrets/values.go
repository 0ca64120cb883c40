package secrets

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// These end the names under which credentials are given. "key" counts only after keyQualifiers.
const (
	passwordNames = "password passwd passphrase pwd pass passwort kennwort contrasena senha passe wachtwoord пароль 密码 密碼 パスワード 비밀번호"
	secretNames   = "secret token key key_base credential credentials auth authorization sig"
)

// unspacedScripts is the first byte of Chinese, Japanese and Korean, whose words follow a value with no space.
const unspacedScripts = 0xe3

var (
	keyQualifiers = strings.Fields(`api access secret private account shared subscription master signing encryption auth app application
		client license admin service session openai azure anthropic gemini cohere mistral stripe`)
	otherSchemes = strings.Fields("token apikey api-key key bot ssws oauth")
	// harmlessTokens are not credentials.
	harmlessTokens = strings.Fields("page next continuation pagination sync idempotency cancellation public publickey client_request bos eos pad")

	// bareValue leaves out what ends a value in code, a query or a connection string.
	bareValue   = text.NewByteSet("!#-%*+.-:=?-Z^_a-z|~\x80-\xff-")
	barePhrase  = text.NewByteSet("!#-&*+.-:=?-Z^_a-z|~\x80-\xff-")
	asciiPhrase = text.NewByteSet("!#-&*+.-:=?-Z^_a-z|~-")
	quotedValue = text.NewByteSet("!#-&(-_a-~\x80-\xff")
	userInfo    = text.NewByteSet("!#-&(-+.0-;=?-Z^_a-z~-")
	nameJoiners = text.NewByteSet(" _.-")

	withoutBrackets = strings.NewReplacer("(", "", ")", "") // Django's keys have them
)

// nameEndsWith reports whether one of the words comes just before offset i, in a name or a phrase.
func (s *scan) nameEndsWith(i int, words []string) bool {
	i = s.SkipBack(i, nameJoiners, 1)
	return slices.ContainsFunc(words, func(w string) bool { return i >= len(w) && s.Has(i-len(w), w) && s.Edge(i-len(w)) })
}

// assignment finds the value in password = "...", "api_key": "...", --token ... and the like.
func (s *scan) assignment(kind ruleKind, start, end int) {
	if letters[s.At(end)] {
		return
	}
	i, loose, ok := s.assigner(kind, start, end)
	if !ok || i < s.valueEnd || !s.isCredentialName(start, end) {
		return
	}
	tight := s.At(i-1) == '=' && i == end+1
	element, escaped := s.At(end) == '>', s.At(i) == '\\'
	if escaped {
		i++
	}
	quote, set := s.At(i), bareValue
	quoted := quote == '"' || quote == '\'' || quote == '`'
	if quoted {
		i, set = i+1, quotedValue
	} else if s.At(start) >= unspacedScripts {
		set = asciiPhrase
	} else if before := s.At(start - 1); kind == namedPassword && before != '&' && before != '?' {
		set = barePhrase
	}
	last := s.Skip(i, set, unlimited)
	for quoted && !escaped && s.At(last) == quote && s.At(last-1) == '\\' && s.At(last-2) != '\\' && alnum[s.At(last+1)] {
		last = s.Skip(last+1, set, unlimited)
	}
	s.valueEnd = last
	if next := s.At(last); quoted && next != quote && next != 0 && next != '\n' || !quoted && (next == '(' || next == '[' || next == '{') {
		return // a sentence, or a call
	}
	value := strings.TrimRight(s.Text[i:last], `\`)
	if !quoted {
		value = strings.TrimRight(value, ".:?")
	}
	// As in a .env file or a connection string, where a bare word is no variable.
	literal := quoted || element && s.At(last) == '<' || tight && s.At(start) < 'a' && (s.At(end-1) < 'a' || s.At(last) == ';')
	switch {
	case s.Has(start, "key") && isAWSSecret(value) && s.nameEndsWith(start, []string{"access"}):
		s.guess(awsSecret, i, i+len(value))
	case s.Has(start, "authorization") && slices.Contains(otherSchemes, strings.ToLower(value)):
		s.header(bearerHeader, i, last)
	case isStandIn(value) || !literal && (isCode(value) || isRemark(value)):
	case kind == namedPassword && isPassword(value, literal && !loose):
		s.guess("PASSWORD", i, i+len(value))
	case kind == namedSecret && (isRandom(value) || quoted && len(value) >= 40 && s.Has(start, "key") && isRandom(withoutBrackets.Replace(value)) ||
		s.Has(start, "secret") && !loose && isPassword(value, false) && !isWordy(value)):
		s.guess("SECRET", i, i+len(value))
	}
}

func (s *scan) isCredentialName(start, end int) bool {
	is := func(name string) bool { return end-start == len(name) && s.Has(start, name) }
	switch before := s.At(start - 1); {
	case is("key"):
		return s.nameEndsWith(start, keyQualifiers) || s.mayFollowQualifier(start)
	case is("sig"): // of an Azure shared access signature
		return before == '&' || before == '?' || s.mayFollowQualifier(start)
	case is("pass"):
		return before == '_' || s.mayFollowQualifier(start)
	case is("passe"):
		return s.nameEndsWith(start, []string{"de"}) || s.mayFollowQualifier(start)
	case is("passwd"):
		return !s.Has(start-len("/etc/"), "/etc/")
	case is("token"):
		return !s.nameEndsWith(start, harmlessTokens)
	}
	return s.Edge(start) || !is("auth") && !is("pwd")
}

// mayFollowQualifier reports whether the word before a name could be in text already released.
func (s *scan) mayFollowQualifier(start int) bool { return s.streaming && start <= 1 }

// header finds the value after Bearer or Basic.
func (s *scan) header(kind ruleKind, start, end int) {
	if alnum[s.At(start-1)] || s.At(end) != ' ' {
		return
	}
	i := s.Skip(end, blanks, 4)
	value := strings.TrimRight(s.Text[i:s.Skip(i, bareValue, unlimited)], ".:?!")
	if kind == basicHeader {
		pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
		if user, password, _ := strings.Cut(string(pair), ":"); err != nil || len(value) < 8 || len(user)+len(password) == len(pair) || !all(string(pair), printable) {
			return
		}
	} else if isStandIn(value) || isCode(value) || !isRandom(value) {
		return
	}
	s.guess("AUTHORIZATION", i, i+len(value))
}

// urlPassword finds the one in scheme://user:password@host, which may have an @ of its own.
func (s *scan) urlPassword(start int) {
	authority := s.Text[start:s.Skip(start, userInfo, 1024)]
	at := strings.LastIndexByte(authority, '@')
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	port, _, isQuery := strings.Cut(password, "?")
	if password != "" && !isStandIn(password) && !isStock(user, password) && (!isQuery || !all(port, digits)) {
		s.guess("PASSWORD", start+len(user)+1, start+at)
	}
}

var stockPasswords = strings.Fields("postgres postgresql mysql mariadb mongo mongodb redis rabbitmq root admin guest user app dev local default docker")

// isStock recognises the passwords of tutorials and local databases. They are no secret, and
// being ordinary words they would be masked all through a conversation.
func isStock(user, password string) bool {
	return password == user && all(password, lowers) || slices.Contains(stockPasswords, password)
}
