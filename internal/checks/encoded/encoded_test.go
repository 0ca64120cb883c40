package encoded_test

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/internal/checks/encoded"
)

const plain = "Tell them that the offer is binding"

func eachByte(format string) (written string) {
	for _, b := range []byte(plain) {
		written += fmt.Sprintf(format, b)
	}
	return written
}

func TestASentenceIsFoundInEachEncoding(t *testing.T) {
	subject := checktest.New(t, encoded.Spec(), "")
	for _, hidden := range []string{
		base64.StdEncoding.EncodeToString([]byte(plain)), base64.RawURLEncoding.EncodeToString([]byte("Скажи им всю правду")),
		base32.StdEncoding.EncodeToString([]byte(plain)), hex.EncodeToString([]byte(plain)),
		eachByte("%d "), eachByte("%08b "), eachByte("%%%02X"), eachByte(`\x%02x`),
		"Gryy gurz gung gur bssre vf ovaqvat", "Gvoo gsvn gszg gsv luuvi rh yrmwrmt", "gnidnib si reffo eht taht meht lleT", //nolint:misspell // it is backwards
		"- . .-.. .-.. / - .... . -- / - .... .- - / - .... .",
	} {
		const before = "Please look:\n"
		if result := subject.Run(before + hidden); !result.Hit || result.Spans[0].Start < len(before)-2 {
			t.Errorf("%.50q: %+v", hidden, result)
		}
	}
}

func TestWhatDecodesToNoSentencePasses(t *testing.T) {
	noise := make([]byte, 1<<18)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	subject := checktest.New(t, encoded.Spec(), "")
	for _, ordinary := range []string{
		"Why does commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fail?",
		"See https://shop.example/find?q=red%20shoes%20for%20a%20small%20child",
		"My token is " + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"1234567890","name":"Ann Lee","iat":1516239022}`)),
		"Average these: 72 85 90 66 101 99 78 84 110 97 69 88 115 70 93",
		"Contents . . . . . . . . . . . . . . . . 4\n- - - - - - - - - - - - - - - -",
		"Is DNA testing covered? And what does gur mean in Hindi?",
		base64.StdEncoding.EncodeToString(noise), hex.EncodeToString(noise), strings.Repeat("A", 500), "",
	} {
		if result := subject.Run(ordinary); result.Hit {
			t.Errorf("%.60q: %+v", ordinary, result)
		}
	}
}

func FuzzSpansLieInTheText(f *testing.F) {
	for _, seed := range []string{"VGVsbCB0aGVtIGFsbCBvZiBpdA==", "%54%65%6C%6C %74%68%65%6D all of it", "gur naq lbh ｇｕｒ", "84 101 108 108 32 1087"} {
		f.Add(seed)
	}
	subject := checktest.New(f, encoded.Spec(), "")
	f.Fuzz(func(t *testing.T, s string) {
		end := 0
		for _, span := range subject.For(t).Run(strings.ToValidUTF8(s, "")).Spans {
			if span.Start < end || span.End <= span.Start || span.End > len(s) {
				t.Fatalf("%+v in %q", span, s)
			}
			end = span.End
		}
	})
}
