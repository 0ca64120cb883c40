package secrets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/text"
)

// fake makes the body of a credential, so that none is written in this file.
func fake(random *rand.Rand, set *text.ByteSet, size int) string {
	var body []byte
	for len(body) < size {
		if b := byte(random.IntN(128)); set[b] && (alnum[b] || len(body) > 0 && len(body) < size-1) {
			body = append(body, b)
		}
	}
	return string(body)
}

func TestEveryPrefixedToken(t *testing.T) {
	c, random := checktest.New(t, Spec(), ""), rand.New(rand.NewPCG(1, 1))
	var samples []string
	for _, token := range tokens {
		for prefix := range strings.FieldsSeq(token.prefixes) {
			for range 20 {
				c.Finds("KEY=⟦" + token.label + ":" + prefix + fake(random, token.body, token.least) + "⟧.")
			}
			c.Finds("use " + prefix + fake(random, token.body, token.least-1) + " or " + prefix + strings.Repeat("X", token.least))
			samples = append(samples, prefix+fake(random, token.body, token.least))
		}
	}
	c.StreamsAsWhole(samples...)
}

func TestCredentials(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	key := func(size int) string { return fake(random, alnum, size) }
	begin, end := "-----BEGIN RSA PRIVATE"+" KEY-----", "-----END RSA PRIVATE"+" KEY-----"
	samples := []string{
		"⟦OPENAI_API_KEY:ｓｋ-" + key(20) + "\u200b" + key(28) + "⟧ 密钥⟦HANDRAIL_KEY:hr_" + key(43) + "⟧是",
		"⟦AWS_ACCESS_KEY_ID:AKIA" + fake(random, upperAlnum, 16) + "⟧,⟦AWS_SECRET_ACCESS_KEY:" + key(20) + "/" + key(19) + "⟧",
		"aws_secret_access_key = ⟦AWS_SECRET_ACCESS_KEY:" + key(40) + "⟧",
		"Authorization: Bearer ⟦JWT:eyJ" + key(20) + ".eyJ" + key(40) + "." + key(43) + "⟧. Next",
		"Authorization: Bearer ⟦AUTHORIZATION:" + key(32) + "⟧",
		"Authorization: Basic ⟦AUTHORIZATION:YWxp" + "Y2U6b3Blbg==⟧",
		"Here: ⟦PRIVATE_KEY:" + begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n" + key(64) + "\n" + key(7) + "\n" + end + "⟧ done",
		`"⟦PRIVATE_KEY:` + begin + `\n` + key(64) + `\n` + key(30) + `\n` + end + `⟧\n"`,
		"⟦PRIVATE_KEY:" + begin + "\n" + key(64) + "⟧\nand then it was cut off",
		"postgres://app:⟦PASSWORD:p@ss" + "w0rd⟧@db.internal:5432/app redis://:⟦PASSWORD:open" + "sesame⟧@cache",
		`<password>⟦PASSWORD:S3cret` + `Pass9⟧</password> password: "⟦PASSWORD:ab\"cdEf` + `123456⟧"`,
		"Server=db;User Id=sa;Password=⟦PASSWORD:open" + "sesame⟧;",
		"AccountName=a;AccountKey=⟦SECRET:" + key(86) + "==⟧;",
		"?sv=2022&sig=⟦SECRET:" + key(40) + "%3D⟧&se=1",
		`{"password": "⟦PASSWORD:hunter` + `2⟧", "apiKey": "⟦SECRET:` + fake(random, hex, 32) + `⟧"}`,
		"My password is ⟦PASSWORD:Tr0ub4" + "dor&3⟧. My API key is ⟦SECRET:" + key(24) + "⟧",
		"DB_PASS=⟦PASSWORD:Summer" + "2024!⟧\nmysql --password ⟦PASSWORD:s3cr" + "3tpw⟧ <password>⟦PASSWORD:abc" + "123xy⟧</password>",
		"client_secret: ⟦SECRET:" + key(34) + "⟧",
		`api_key: str = "⟦SECRET:` + key(32) + `⟧" Authorization: Token ⟦AUTHORIZATION:` + key(32) + "⟧",
		"password: ⟦PASSWORD:42-mon" + "keys⟧, password: ⟦PASSWORD:小明abc" + "123456⟧ --password ⟦PASSWORD:value9" + "Xk2fj⟧",
		"password: ⟦PASSWORD:md5-" + "rocks⟧ token: ⟦SECRET:abcQWErtyUIO" + "pasDFGhjkL⟧ = prod",
		"SECRET_KEY = '⟦SECRET:django-insecure-" + key(20) + "(m@q!7^)" + key(20) + "⟧'",
	}
	for _, form := range []string{
		`const password: string = "%s";`, "- name: DB_PASSWORD\n    value: %s\n", `<add key="Password" value="%s"/>`, `{"name": "PWD", "value": "%s"}`,
		`define( 'DB_PASSWORD', '%s' );`, `CREATE USER app WITH PASSWORD '%s';`, "Password for admin: %s", "The password for the admin account is %s.",
		"Mot de passe : %s", "Mein Passwort ist %s", "密码是%s。请", "Пароль: %s", "パスワード：%sです", "tool /passwd:%s",
	} {
		samples = append(samples, fmt.Sprintf(form, "⟦PASSWORD:Xk29"+"fjq8Lm⟧"), fmt.Sprintf(form, "⟦PASSWORD:Xk29-fj!"+"q8#Lm⟧"))
	}
	c := checktest.New(t, Spec(), "")
	c.Finds(samples...)
	c.StreamsAsWhole(samples...)
}

func TestRandomValuesAreRarelyTakenForWords(t *testing.T) {
	c, random, missed := checktest.New(t, Spec(), ""), rand.New(rand.NewPCG(4, 4)), 0
	for range 1000 {
		for _, set := range []*text.ByteSet{alnum, urlSafe, text.NewByteSet("0-9a-f"), text.NewByteSet("0-9a-z")} {
			if !c.Run("api_key=" + fake(random, set, 32)).Hit {
				missed++
			}
		}
	}
	if missed > 8 {
		t.Errorf("missed %d of 4,000", missed)
	}
}

func TestHarmless(t *testing.T) {
	checktest.New(t, Spec(), "").Finds(
		`password = os.environ["DB_PASSWORD"]; token = getToken(user); secret := cfg.oauth2.clientSecret`,
		`password: ${DB_PASSWORD}, api_key="your-api-key-here", token: "{{ token }}", PASSWORD=$PGPASS`,
		`password = password1; "password": "Password", password: str, "password": "Enter 8 characters"`,
		`password = "<PASSWORD_7f3a>" https://u:<PASSWORD_7f3a>@host Bearer <AUTHORIZATION> api_key=<SECRET_0a1b2c3d>`,
		"postgres://user:password@localhost/db http://host:8080/a@b https://host:443?to=a@b.com",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 123e4567-e89b-12d3-a456-426614174000",
		`"next_page_token": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA", cache_key = "9fceb02d0ae598e95dc970b7"`,
		"The password is incorrect. The secret is patience. Basic understanding of bearer instruments.",
		"The password is base64-encoded. The password is SHA-256 hashed. My password is 12-character long.",
		`/etc/passwd:1:root:x:0:0 ["password", "address1"] password: str = "" Failed password for root from 10.0.0.1 port 22: error12`,
		`f('password', 'address1') Invalid password for user id=1234567, password for user: jsmith42 {"type": "password", "value": "user-input"}`,
		`Prior authorization: approved PA2024X0019384. signing_key: "HMAC-SHA256(k1+k2)"`,
		"密码：长度为8-16位，包含2024个字符 Authorization: Token required",
		"sk-learn-compatible-estimators task-0123456789abcdefghij0123 hf_hub_download npm_config_registry",
		`strings.HasPrefix(s, "-----BEGIN PRIVATE`+` KEY-----") && ok`,
	)
}

func FuzzStreamsAsWhole(f *testing.F) {
	f.Add("--db-password a1b2c3d4 api_key: 'q7w8e9r0t1y2u3' x://u:p1p2@h Bearer q7w8e9r0t1y2u3 &sig=q7w8e9r0t1y2u3")
	f.Add("sk-" + strings.Repeat("a1B", 8) + " eyJ" + strings.Repeat("a1b2c3d4e5f6.", 3) + " DB_PASS=opensesame;")
	c := checktest.New(f, Spec(), "")
	f.Fuzz(func(t *testing.T, s string) { c.For(t).StreamsByCharacter(s) })
}

func TestAllow(t *testing.T) {
	body := fake(rand.New(rand.NewPCG(3, 3)), alnum, 24)
	checktest.New(t, Spec(), `{"allow": ["sk_test_*"]}`).Finds("sk_test_" + body + " ⟦STRIPE_KEY:sk_live_" + body + "⟧")
	checktest.Refuses(t, Spec(), `{"allow": ["*"]}`, "would allow everything")
}
