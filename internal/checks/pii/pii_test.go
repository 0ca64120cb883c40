package pii

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/checks/secrets"
)

// cases hold the text of each entity between ⟦ and ⟧.
var cases = map[string][]string{
	"EMAIL_ADDRESS": {
		"Write to ⟦ann.o'neil+x@mail.example.co.uk⟧.", "'⟦josé@exämple.de⟧' <⟦a1@b-2.io⟧>", "邮箱是⟦li@example.cn⟧谢谢",
		"⟦ａｎｎ＠ex\u200bample.com⟧", "⟦иван@почта.рф⟧",
	},
	"PHONE_NUMBER": {
		"⟦+44 20 7946 0958⟧, ⟦+14155552671⟧ or ⟦+46 (0)8 928 571 38⟧", "⟦(415) 555-2671⟧ and ⟦415.555.2671 ext. 12⟧", "⟦1-800-555-0199⟧ 24 hours",
		"⟦020 7946 0958⟧; ⟦01 42 68 53 00⟧; ⟦030/1234567⟧", "Call me on ⟦555 0199⟧.", `{"phoneNumber": "⟦4155552671⟧"}`, "电话⟦13812345678⟧。",
		"⟦781 1704⟧ (mobile)", "⟦415-555-2671⟧ ⟦415-555-2672⟧", "⟦(+44) 20 7946 0958⟧",
		"About your order? ⟦415-555-2671⟧ / ⟦415-555-2672⟧", "⟦+49 (0) 30 / 123 456 78⟧", "Tel. ⟦030 / 123 456 78⟧",
		"⟦415 555 2671⟧ / ⟦415 555 2672⟧", "⟦020 7946 0958⟧ / ⟦020 7946 0959⟧", "⟦01 42 68 53 00⟧ / ⟦06 12 34 56 78⟧", "⟦+41 44 668 18.00⟧",
	},
	"CREDIT_CARD": {
		"⟦4111 1111 1111 1111⟧ 12/27", "⟦4111-1111-1111-1111⟧", "pay with ⟦5555555555554444⟧.", "⟦3782 822463 10005⟧", "a,⟦378282246310005⟧,b",
		"⟦４１１１\u200b１１１１１１１１１１１１⟧", "my card is ⟦580000000001⟧", "⟦4111 1111 1111 1111⟧ ⟦5555 5555 5555 4444⟧", "order ⟦4111 1111 1111 1111⟧",
		"⟦4111111111111111⟧/12/27", "account ⟦4111  1111  1111  1111⟧",
	},
	"IBAN_CODE":  {"⟦GB82 WEST 1234 5698 7654 32⟧ is mine", "⟦DE89370400440532013000⟧.", "⟦nl91abna0417164300⟧", "⟦DE89 3704 0044 0532 0130 00⟧"},
	"IP_ADDRESS": {"from ⟦192.168.1.20⟧:8080.", "[⟦2001:db8::8a2e:370:7334⟧]:443", "⟦fe80::1⟧ and ⟦::ffff:10.0.0.1⟧", "http://⟦10.0.0.1⟧/x"},
	"US_SSN":     {"It is ⟦123-45-6789⟧.", "ID: ⟦123-45-6789⟧", "SSN: ⟦536904399⟧", "social security number ⟦536 90 4399⟧"},
	"CA_SIN":     {"It is ⟦130 692 544⟧.", "SIN ⟦046454286⟧", "my SIN is ⟦046-454-286⟧"},
	"STREET_ADDRESS": {
		"I live at ⟦221B Baker Street, London NW1 6XE⟧ now.", "⟦1600 Pennsylvania Ave. NW, Washington, DC 20500⟧. Come",
		"to ⟦350 5th Avenue, Suite 12\nNew York, NY 10118⟧\nThanks", "at ⟦12 main street⟧ today", "⟦Flat 4, 12 High St⟧. We",
		"in der ⟦Hauptstraße 5, 10115 Berlin⟧ ist", "The ⟦Augsburger Strasse 36⟧ office", "au ⟦12, rue de la Paix, 75002 Paris⟧ et",
		"in ⟦Via Roma 131⟧ and ⟦Calle de Alcalá, 42⟧ or ⟦ul. Narewska 94⟧", "⟦P.O. Box 186, Springfield, IL 62701⟧",
		"⟦Dunajska 56 Apt. 3⟧ is", "⟦PSC 3294, Box 9168\nAPO AA 61487⟧", "⟦Kerkstraat 12, 1017 GC Amsterdam⟧", "zip code is ⟦94107⟧",
		"> ⟦24 Clarke Avenue\n> Apt. 8\n> Leeds\n> LS1 4AP⟧", "my address is ⟦Dunajska 56, Studenec⟧.", "⟦C/ Mayor 8⟧", "⟦7 Elm Terrace, Salem, OR 97301⟧.",
		"⟦10 Flash Lane⟧ and ⟦1600 Google Way⟧", "⟦9 elm road, springfield, il 62701⟧ ok",
	},
	"DATE_TIME": {
		"on ⟦2021-03-04T09:30:15Z⟧ and ⟦4/3/21⟧", "born ⟦March 3rd, 1990⟧ or ⟦3 Mar 1990 at 9pm⟧", "⟦Monday⟧, in ⟦1984⟧ at ⟦09:30⟧", "⟦31.12.1999⟧.",
	},
}

var everyRule = `{"entities": ["` + strings.Join(entityNames[:], `", "`) + `"]}`

func TestEntitiesWholeAndStreamed(t *testing.T) {
	byDefault, all := checktest.New(t, Spec(library), ""), checktest.New(t, Spec(library), everyRule)
	var samples []string
	for _, entity := range entityNames {
		alone := checktest.New(t, Spec(library), `{"entities": ["`+entity+`"]}`)
		for _, sample := range cases[entity] {
			sample = strings.ReplaceAll(sample, "⟦", "⟦"+entity+":")
			samples = append(samples, sample)
			if alone.Finds(sample); entity == "DATE_TIME" {
				sample = checktest.Unmarked(sample)
			}
			byDefault.Finds(sample)
		}
		alone.StreamsAsWhole(samples...)
	}
	byDefault.StreamsAsWhole(append(samples, harmless...)...)
	all.StreamsAsWhole(append(samples, harmless...)...)
}

var harmless = []string{
	"4111 1111 1111 1112, GB82 WEST 1234 5698 7654 33, 000-12-3456, 130 692 545, 999.1.1.1",
	"order 4111111111111111, ts=1703462400006, 0.4111111111111111, 123e4567-e89b-12d3-a456-501864667909",
	"Call on 2021-03-04 or 04.03.2021, from 1990-1995, about order 12345678",
	"version 1.2.3.4, Chrome/120.0.0.0, 1.3.6.1.4.1, a[10::2], std::vector, 12:30:45, 00:1a:2b:3c:4d:5e",
	"$1,234,567.89, 12 500 000 people, +3.14159265, 1234567890, ISBN 978-0-306-40615-7, (2019) 123-456",
	"make(chan os.Signal, 1); zip('0123'); Windows 10, Build 19045; 220° C/Gas 7; for addresses see RFC 4193",
	"ee179d29-cc44-4ff0-6eea-c81ae144ea26, 781 1704 (mobile and more), 130 692 544 euros",
	"Bestellnummer 4532015112830366; 订单号4532015112830366; SIM card: 8944500102198304826; SIREN 552 100 554; 130 692 544 Kč",
	"Buy 1 Hard Drive, with 2 Google Drive folders. Call took 1234567 ns. Balance +1 234 567.89. getty@tty1.service, 512 / 768 / 1024",
	"logo@2x.png, react@18.2.0, git@github.com:a/b, @ann, a@b",
	"<EMAIL_ADDRESS_7f3a> <CREDIT_CARD> <PHONE_NUMBER_12345678> <US_SSN_123456789>",
	"It is a 5 minute drive down the road. In 2008 Wall Street fell. See Chapter 12 and Route 66. The top 10 Ways.",
}

func TestHarmless(t *testing.T) { checktest.New(t, Spec(library), "").Finds(harmless...) }

func TestRecognizersAndAllow(t *testing.T) {
	c := checktest.New(t, Spec(library), `{"entities": ["email_address", "PHONE_NUMBER", "BADGE"], "allow": ["*@acme.com", "415 555 2671"], "recognizers": [
		{"name": "BADGE", "regex": ["\\b\\d{4}\\b"], "context": ["badge"]}, {"name": "PROJECT", "words": ["blue moon", "address"]},
		{"name": "STAFF", "regex": ["[A-Z]+_\\d{5}"]}]}`)
	samples := []string{
		"⟦STAFF:EMP_12345⟧ <⟦STAFF:EMP_12345⟧> <STAFF_12345> <API_KEY_12345>",
		"1234, but badge ⟦BADGE:１２３４⟧", "⟦PROJECT:Blue  Moon⟧ <EMAIL_ADDRESS_7f3a> <EMAIL_ADDRESS> <⟦PROJECT:ADDRESS⟧>",
		"help@acme.com ⟦EMAIL_ADDRESS:help@notacme.com⟧ (415) 555-2671, ⟦PHONE_NUMBER:415-555-2672⟧, 4111111111111111",
	}
	c.Finds(samples...)
	c.StreamsAsWhole(samples...)
}

func TestRefusals(t *testing.T) {
	for params, want := range map[string]string{
		`{"entities": ["EMAL_ADDRESS"]}`:                       `did you mean "EMAIL_ADDRESS"`,
		`{"entities": []}`:                                     "the list is empty",
		`{"recognizers": [{"name": "X"}]}`:                     "nothing to look for",
		`{"recognizers": [{"name": "a b", "words": ["c"]}]}`:   "the name must",
		`{"recognizers": [{"name": "X", "regex": ["(?=a)"]}]}`: "look-ahead",
	} {
		checktest.Refuses(t, Spec(library), params, want)
	}
}

func TestProseSettlesSoon(t *testing.T) {
	rails := []*checktest.Subject{
		checktest.New(t, pattern.Spec(), `{"words": ["top secret", "机密"], "regex": ["\\bACME-\\d+"]}`),
		checktest.New(t, Spec(library), ""), checktest.New(t, secrets.Spec(), ""),
	}
	prose := strings.Repeat(`The Harbour Trust was founded in 1952 by Maria Lopez, and it now looks after 14 boats. Its basic aim is simple:
keep the old fleet afloat. If you'd like to help, the key is to come early — volunteers meet at 9 on most days, and
nobody minds whether you have sailed before. `, 5)
	if lag := checktest.Lag(prose, rails...); lag > 4 {
		t.Errorf("prose is %d words late", lag)
	}
	for _, tail := range []string{"今天天气很好我们去公园散步", "きょうはとてもいいてんきですね", "วันนี้อากาศดีมาก"} {
		for _, rail := range rails {
			if held := tail[rail.Traits.Settled(tail):]; len(held) > 6 {
				t.Errorf("%q is held", held)
			}
		}
	}
}

func FuzzStreamsAsWhole(f *testing.F) {
	for _, samples := range cases {
		f.Add(checktest.Unmarked(strings.Join(samples, " ")))
	}
	c := checktest.New(f, Spec(library), everyRule)
	f.Fuzz(func(t *testing.T, s string) { c.For(t).StreamsByCharacter(s) })
}
