package colang_test

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/colang"
)

// expressions are given with what Python prints for them.
var expressions = map[string]string{
	`[7 / 2, -7 // 2, -7 % 3, 2 ** 10, 2 ** -1, -2 ** 2, 1.5 * 2]`:                       "[3.5, -4, 2, 1024, 0.5, -4, 3.0]",
	`[1 < 2 < 3, 1 == 1.0, "a" < "b", $unset is None, not []]`:                           "[True, True, True, True, True]",
	`["" or "x", 0 and 1, 1 if $unset else 2]`:                                           "['x', 0, 2]",
	`[$s[1], $s[-1], $s[1:3], $s[::-1], $s[9:], len($s)]`:                                "['é', 'o', 'él', 'olléh', '', 5]",
	`[$s.upper(), $s.find("l"), $s.replace("l", "", 1)]`:                                 "['HÉLLO', 2, 'hélo']",
	`[" a  b ".split(), "a,b,c".rsplit(",", 1), "a b".rsplit()]`:                         "[['a', 'b'], ['a,b', 'c'], ['a', 'b']]",
	`["a=b".partition("="), "a".rpartition("=")]`:                                        "[['a', '=', 'b'], ['', '', 'a']]",
	`["-5".zfill(4), "ab".center(5, "*"), "a".rjust(2)]`:                                 "['-005', '**ab*', ' a']",
	`{"a": {"b": [1]}}.a["b"][0]`:                                                        "1",
	`["k" in {"k": 1}, 2 not in [1], "é" in $s, {}.get("k", 3)]`:                         "[True, True, True, 3]",
	`"%s has %d, %.1f%%" % ($s, 3, 2.26)`:                                                "héllo has 3, 2.3%",
	`f"{$s}! {1 / 3:.2f} {{x}}"`:                                                         "héllo! 0.33 {x}",
	`"{} has {n:.1f}, {0}{{}}".format($s, n=2)`:                                          "héllo has 2.0, héllo{}",
	`["a b c".split(" ", maxsplit=1), "a b c".split(maxsplit=1)]`:                        "[['a', 'b c'], ['a', 'b c']]",
	`f"{1234567.5:,.2f} {-1234:,} {0.5:.0%} {7:03d} {3:+} [{$s:>7}] [{$s:*^8}] [{2:3}]"`: "1,234,567.50 -1,234 50% 007 +3 [  héllo] [*héllo**] [  2]",
	`"{:X}|{:#x}|{:b}|{:o}|{:E}|{:.2F}|{:n}|{:c}|{:=+8d}|{:g}".format(255, 255, 5, 8, 1234.5, 1.5, 1234, 65, 3, 0.30000000000000004)`:               "FF|0xff|101|10|1.234500E+03|1.50|1234|A|+      3|0.3",
	`"{:05}|{:+05}|{:<05d}|{:,}|{:.3}|{:g}|{:08.2f}|{:.2}|{:}|{: d}".format(-3, 3, 3, -1234567, 1234.5678, 10000000.0, -3.14159, "héllo", True, 4)`: "-0003|+0003|30000|-1,234,567|1.23e+03|1e+07|-0003.14|hé|True| 4",
	`"{:.{}f} {u[a][1]} {u[b]!r}".format(1.5, 2, u={"a": [1, 2], "b": "x"})`:                                                                        "1.50 2 'x'",
	`"a # b" 'c'`: "a # bc",
}

func evaluate(t *testing.T, source string, vars colang.Vars) (any, error) {
	t.Helper()
	program := link(t, "define subflow f\n  $v = "+source)
	m, err := program.Call(program.Flow("f"), vars)
	if err != nil {
		return nil, err
	}
	return m.Vars["v"], nil
}

func TestExpressionsGiveWhatPythonGives(t *testing.T) {
	for source, want := range expressions {
		if got, err := evaluate(t, source, colang.Vars{"s": "héllo"}); err != nil || colang.Text(got) != want {
			t.Errorf("%s gave %s, %v; want %s", source, colang.Text(got), err, want)
		}
	}
}

func TestAFailedExpressionHasItsLineAndQuotesNoValue(t *testing.T) {
	for source, want := range map[string]string{
		"1 / 0": "division by zero", "open($s)": `no function "open"`, "$unset + 1": "None + a number", "$s[99]": "outside text", `{"a": 1}[$s]`: "no such key",
		"$unset.lower()": "does not work with None", "9 ** 99": "too large", `"%d" % $s`: "cannot write text", "$s * 99999999": "larger than",
	} {
		_, err := evaluate(t, source, colang.Vars{"s": "private"})
		if err == nil || !strings.HasPrefix(err.Error(), "rails.co:2:3") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s gave %v, want %q", source, err, want)
		}
	}
}

func TestALiteralIsOnlyData(t *testing.T) {
	if got, err := colang.Literal(`[-1, 'a', {"k": None}]`); err != nil || colang.Text(got) != "[-1, 'a', {'k': None}]" {
		t.Errorf("got %v, %v", got, err)
	}
	for _, source := range []string{"$config", "1 + 1", `"a".upper()`, "len([])", `f"{$config}"`, "[$a]", `"a" * 9`} {
		if got, err := colang.Literal(source); err == nil {
			t.Errorf("%s was worked out to %v", source, got)
		}
	}
}
