package secrets

import "github.com/handrail-llm/handrail/internal/text"

// This file reads what joins a credential's name to its value.

var (
	nameClosers = text.NewByteSet("\"'`]*\\")
	typeName    = text.NewByteSet("a-zA-Z&[].?")
	fieldGap    = text.NewByteSet(" \t\r\n,")
	ownerWord   = text.NewByteSet("a-zA-Z0-9_@'\"-")

	ownerKinds = []string{"user", "username", "name", "account", "id", "email"}
	copulas    = []string{"is ", "is:", "ist ", "est ", "es ", "是"}
)

// assigner returns where the value of the name between two offsets starts. loose means that the two
// are joined as words are, so that the value may be just another word.
func (s *scan) assigner(kind ruleKind, start, end int) (i int, loose, ok bool) {
	closed := s.Skip(s.Skip(end, digits, 2), nameClosers, 3)
	i = s.Skip(closed, blanks, 24)
	if kind == namedPassword && i == end+1 && s.Has(i, "for ") {
		if i, loose = s.afterOwner(i+len("for ")), true; s.At(i) == '=' || s.At(i) == ':' && s.nameEndsWith(i, ownerKinds) {
			return 0, false, false // the owner's name follows
		}
	} else if field := s.Skip(s.Skip(closed, fieldGap, 48), nameClosers, 1); field > end && s.Has(field, "value") {
		if sign := s.Skip(field+len("value"), nameClosers, 1); s.At(sign) == ':' || s.At(sign) == '=' {
			i, loose = sign, true // as in Kubernetes' and .NET's lists of settings
		}
	}
	switch b := s.At(i); {
	case b == '=' && s.At(i+1) == '=', b == ':' && s.At(i+1) == ':':
		return 0, false, false
	case b == '=' || b == ':':
		if i++; s.At(i) == '=' || s.At(i) == '>' {
			i++
		} else if s.Has(i, "** ") {
			i += 2
		} else if b == ':' {
			i = s.afterType(i)
		}
	case b == '>' && i == end: // <password>
		i++
	case (i > end || b > '~') && s.afterCopula(i) > i:
		i, loose = s.afterCopula(i), true
	case b == ',' && closed == end+1 && s.At(s.Skip(i+1, blanks, 1)) == s.At(end) && capitals[s.At(end-1)] && s.isFirstArgument(start):
		i, loose = i+1, true // before flags: at the start of a stream's tail, any name may be one
	case i == end+1 && (s.isFlag(start) || kind == namedPassword && b == '\'' && alnum[s.At(i+1)]): // or SQL's PASSWORD '…'
		loose = true
	default:
		return 0, false, false
	}
	return s.Skip(i, blanks, 24), loose, true
}

// afterCopula skips "is" in one of a few languages.
func (s *scan) afterCopula(i int) int {
	for _, copula := range copulas {
		if s.Has(i, copula) {
			return i + len(copula)
		}
	}
	return i
}

// afterOwner skips the few words that say whose password it is.
func (s *scan) afterOwner(i int) int {
	for range 4 {
		if i = s.Skip(i, ownerWord, 40); s.At(i) != ' ' {
			break
		}
		if i++; s.afterCopula(i) > i {
			break
		}
	}
	return i
}

// afterType skips the "str =" of a typed assignment.
func (s *scan) afterType(i int) int {
	start := s.Skip(i, blanks, 1)
	if end := s.Skip(start, typeName, 24); end > start && s.Has(end, " = ") && nameClosers[s.At(end+len(" = "))] {
		return end + len(" = ")
	}
	return i
}

// isFlag reports whether the name that ends with the keyword at start is one such as --db-password.
func (s *scan) isFlag(start int) bool {
	start = s.SkipBack(start, urlSafe, 24)
	return s.Has(start, "--") || s.streaming && start == 0
}

// isFirstArgument is like isFlag, for define('DB_PASSWORD', …).
func (s *scan) isFirstArgument(start int) bool {
	start = s.SkipBack(start, urlSafe, 24)
	return s.At(s.SkipBack(start-1, blanks, 1)-1) == '(' || s.streaming && start <= 2
}
