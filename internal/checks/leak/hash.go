package leak

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A hash is written sha256.WIDTH.DATA, where DATA is a salt and then a record for each run of WIDTH
// symbols. A record is a few bits of the run's rolling hash, which spare nearly every digest, and
// the digest. The whole rolling hash is never written, since it could be solved for the text.
const (
	hashScheme = "sha256"
	saltSize   = 12
	tagSize    = 2
	digestSize = 13
	// stride is how far apart the runs of a long text are.
	stride = 8
	// hashedPromptWidth with the stride is about ten words.
	hashedPromptWidth = 40
)

type digest [digestSize]byte

// salted is the part of an index that knows its runs only by their digests.
type salted struct {
	salt    []byte
	digests map[digest]struct{}
}

func (s *salted) of(symbols []rune) digest {
	sum := sha256.Sum256(append(slices.Clip(s.salt), string(symbols)...))
	return digest(sum[:digestSize])
}

func pointOf(salt []byte) uint64 { return 1<<32 + binary.BigEndian.Uint64(salt)%(prime-1<<32) }

// Hash returns a salted hash of a secret, for secret_hashes, or "" if the secret is too short.
func Hash(secret string) string {
	symbols := skeletonOf(secret).symbols
	if len(symbols) < shortestSecret {
		return ""
	}
	return hashRuns(min(len(symbols), longestSecret), [][]rune{symbols})
}

// HashPrompt returns a hash by which any ten words or so of a prompt are known, or "" if it has no
// such run. The replies that it scripts are left out.
func HashPrompt(pieces ...string) string {
	var texts [][]rune
	for _, piece := range pieces {
		for _, reply := range scriptedReplies(piece) {
			piece = strings.ReplaceAll(piece, reply, "\x00")
		}
		for part := range strings.SplitSeq(piece, "\x00") {
			texts = append(texts, skeletonOf(part).symbols)
		}
	}
	return hashRuns(hashedPromptWidth, texts)
}

func hashRuns(width int, texts [][]rune) string {
	s := &salted{salt: make([]byte, saltSize), digests: map[digest]struct{}{}}
	rand.Read(s.salt)
	var records []string
	for _, symbols := range texts {
		for i, hash := range windowsAt(pointOf(s.salt), symbols, width) {
			if i%stride == 0 || i+width == len(symbols) {
				sum := s.of(symbols[i : i+width])
				records = append(records, string(append(binary.BigEndian.AppendUint16(nil, tagOf(hash)), sum[:]...)))
			}
		}
	}
	if len(records) == 0 {
		return ""
	}
	slices.Sort(records) // so that their order tells nothing
	data := string(s.salt) + strings.Join(slices.Compact(records), "")
	return fmt.Sprintf("%s.%d.%s", hashScheme, width, base64.RawURLEncoding.EncodeToString([]byte(data)))
}

// parseHash returns nil if the text is not a hash.
func parseHash(written string) *index {
	const recordSize = tagSize + digestSize
	fields := strings.Split(written, ".")
	if len(fields) != 3 || fields[0] != hashScheme {
		return nil
	}
	width, _ := strconv.Atoi(fields[1])
	data, err := base64.RawURLEncoding.DecodeString(fields[2])
	if err != nil || width < shortestSecret || width > longestSecret || len(data) <= saltSize || (len(data)-saltSize)%recordSize != 0 {
		return nil
	}
	x := &index{label: secretLabel, width: width, point: pointOf(data), salted: &salted{data[:saltSize], map[digest]struct{}{}}}
	for record := range slices.Chunk(data[saltSize:], recordSize) {
		x.note(uint64(binary.BigEndian.Uint16(record)))
		x.salted.digests[digest(record[tagSize:])] = struct{}{}
	}
	return x
}
