package pii

import (
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/text"
)

// cueReach is how many bytes before a number are searched for words that say what it is.
const cueReach = 60

// denialReach is how close a word must be to say that a number is something harmless.
const denialReach = 14

// postalCode is suggested like an entity, though it is reported as a street address.
const postalCode = everyEntity + 1

// cueTable lists those words by the entity that they suggest. _ stands for a space.
var cueTable = []struct {
	suggests entities
	words    string
}{
	{creditCard, `card cards cc ccn cardnumber creditcard credit debit visa mastercard amex american_express maestro diners jcb
		unionpay pan karte kreditkarte kartennummer carte tarjeta cartao carta kaart карта карты 卡号 信用卡 银行卡 カード 카드`},
	{usSSN, `ssn ssns ss# social_security social itin taxpayer`},
	{caSIN, `sin nas social_insurance assurance_sociale`},
	{phoneNumber, `phone phones phoned telephone cellphone tel ph mobile mob cell fax landline hotline helpline desk call calls called
		calling dial dialed dialled ring text_me texts texted sms message messages whatsapp voicemail contact reach reached
		answering my_number his_number her_number our_number your_number their_number new_number this_number home_number
		work_number office_number office: home: work: telefon telefono telefone telefoon telefonnummer handy portable
		movil celular cellulare appelez телефон тел 电话 電話 手机 携帯 전화`},
	{streetAddress, `address: address_is address_was address_to address" located_at live_at lives_at living_at live_on lives_on ship_to deliver_to send_it_to sent_to
		adresse direccion indirizzo endereco`},
	{postalCode, `zip zipcode postcode postal_code post_code plz code_postal codigo_postal cep`},
	{0, `id ids uid uuid order invoice tracking ticket ref reference serial sku isbn issn ean upc imei doi pmid part model
		transaction txn confirmation booking timestamp ts time epoch nonce seed hash checksum size bytes offset count total
		amount price balance population version ver build release section chapter clause rfc patent case iccid siren siret
		bestellnummer auftragsnummer rechnungsnummer sendungsnummer seriennummer 订单号 注文番号 주문번호`},
}

type cueSearch struct {
	words    *text.Words
	suggests []entities
}

var cueWords = sync.OnceValue(func() (search cueSearch) {
	var words []string
	for _, row := range cueTable {
		for word := range strings.FieldsSeq(row.words) {
			words = append(words, strings.ReplaceAll(word, "_", " "))
			search.suggests = append(search.suggests, row.suggests)
		}
	}
	search.words = text.NewWords(words, false)
	return search
})

// cues is what the words before a number say about it.
type cues struct {
	suggested entities
	// denied means that the nearest word calls it something harmless, such as an order.
	denied bool
}

func (c cues) suggest(e entities) bool { return c.suggested&e != 0 }

// against reports whether the words speak against the entity and not at all for it.
func (c cues) against(e entities) bool { return c.denied && !c.suggest(e) }

// cuesBefore takes every cue to be present near the start of a stream's tail. So a rule must do its
// looking ahead before it lets a cue decide, or the stream would not wait for what the rule needs.
func (s *scan) cuesBefore(start int) cues { return s.cuesWithin(start, cueReach) }

func (s *scan) cuesWithin(start, reach int) (c cues) {
	from := max(0, start-reach)
	if s.streaming && start <= reach {
		c.suggested = everyEntity | postalCode // any word may have come before the tail
	}
	search := cueWords()
	for m := range search.words.All(s.Text[from:start]) {
		if s.Edge(from+m.Start) && s.Edge(from+m.End) {
			suggests := search.suggests[m.Word]
			c.suggested |= suggests
			gap := s.Text[from+m.End : start]
			c.denied = suggests == 0 && len(gap) <= denialReach && !strings.ContainsAny(gap, ",;?!\n0123456789")
		}
	}
	return c
}
