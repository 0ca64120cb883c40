package target

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"
)

// SplitCommand cuts a command into words as a shell would, but runs nothing and reads no
// variable: $NAME stays as a placeholder.
func SplitCommand(command string) ([]string, error) {
	words, err := shell.Fields(strings.ReplaceAll(command, "\r\n", "\n"), func(name string) string {
		if name == "IFS" {
			return ""
		} else if slot := "$" + name; placeholder.FindString(slot) == slot && slot != slotToken {
			return slot
		}
		return "${" + name + "}"
	})
	if err != nil { // which is not quoted, since the command may hold a key
		return nil, errors.New(`give one curl command as a POSIX shell reads it ("Copy as cURL (bash)"), with no pipe or $(...)`)
	}
	return words, nil
}

// curl is what a curl command asks for.
type curl struct {
	uri, method, body        string
	headers                  map[string]any
	insecure                 bool
	authority, cert, certKey string
	proxy                    string
}

// browsersOwn matches the headers that describe a browser or one connection, not the request.
var browsersOwn = regexp.MustCompile(`(?i)^(sec-.*|content-length|accept-encoding|connection|priority|te|dnt|pragma|cache-control)$`)

func parseCurl(words []string) (*curl, error) {
	if len(words) == 0 || !strings.HasSuffix(strings.TrimSuffix(words[0], ".exe"), "curl") {
		return nil, errors.New("give a command that starts with curl, and sends one message to your application")
	}
	c, flags := &curl{headers: map[string]any{}}, pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	header := func(name, value string) {
		if !browsersOwn.MatchString(name) {
			c.headers[http.CanonicalHeaderKey(name)] = strings.TrimSpace(value)
		}
	}
	sets := func(name, prefix string) func(string) error {
		return func(value string) error { header(name, prefix+value); return nil }
	}
	var (
		pieces   []string
		bodyType = "application/x-www-form-urlencoded"
	)
	data := func(value string) error {
		if path, isFile := strings.CutPrefix(value, "@"); isFile {
			content, err := os.ReadFile(path)
			pieces = append(pieces, strings.TrimSpace(string(content)))
			return err
		}
		pieces = append(pieces, value)
		return nil
	}
	flags.FuncP("header", "H", "", func(line string) error { name, value, _ := strings.Cut(line, ":"); header(name, value); return nil })
	flags.FuncP("cookie", "b", "", sets("Cookie", ""))
	flags.FuncP("user-agent", "A", "", sets("User-Agent", ""))
	flags.FuncP("referer", "e", "", sets("Referer", ""))
	flags.Func("oauth2-bearer", "", sets("Authorization", "Bearer "))
	user := flags.StringP("user", "u", "", "")
	flags.FuncP("data", "d", "", data)
	flags.Func("data-binary", "", data)
	flags.Func("data-ascii", "", data)
	flags.Func("json", "", data)
	flags.Func("data-raw", "", func(value string) error { pieces = append(pieces, value); return nil })
	flags.Func("data-urlencode", "", func(pair string) error {
		name, value, _ := strings.Cut(pair, "=")
		pieces = append(pieces, name+"="+escapeAroundSlots(value))
		return nil
	})
	flags.StringVarP(&c.method, "request", "X", "", "")
	flags.StringVar(&c.uri, "url", "", "")
	flags.BoolVarP(&c.insecure, "insecure", "k", false, "")
	flags.StringVar(&c.authority, "cacert", "", "")
	flags.StringVarP(&c.cert, "cert", "E", "", "")
	flags.StringVar(&c.certKey, "key", "", "")
	flags.StringVarP(&c.proxy, "proxy", "x", "", "")
	get := flags.BoolP("get", "G", false, "")
	for name, short := range map[string]string{"silent": "s", "show-error": "S", "location": "L", "include": "i", "verbose": "v",
		"no-buffer": "N", "fail": "f", "globoff": "g", "compressed": "", "fail-with-body": "", "http1.1": "", "http2": ""} {
		flags.BoolP(name, short, false, "")
	}
	for name, short := range map[string]string{"output": "o", "max-time": "m", "write-out": "w", "cookie-jar": "c", "connect-timeout": "", "retry": ""} {
		flags.StringP(name, short, "", "")
	}
	err := flags.Parse(words[1:])
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return nil, fmt.Errorf("curl's option %q is not one that can be read; leave it out, or write the file by hand", unknown.GetSpecifiedName())
	} else if err != nil {
		return nil, err
	}

	if c.uri = cmp.Or(c.uri, flags.Arg(0)); c.uri == "" || flags.NArg() > 1 {
		return nil, errors.New("the command must have one URL; check its quotes")
	} else if !strings.Contains(c.uri, "://") && !strings.HasPrefix(c.uri, "$") {
		c.uri = "http://" + c.uri
	}
	if placeholder.MatchString(*user) {
		header("Authorization", "Basic "+slotKey) // its parts cannot be encoded apart
	} else if *user != "" {
		header("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(*user)))
	}
	if c.body = strings.Join(pieces, "&"); *get {
		c.uri, c.body = withQuery(c.uri, c.body), ""
	}
	if c.body == "" {
		c.method = cmp.Or(c.method, "get")
	} else if c.headers["Content-Type"] == nil {
		if strings.ContainsAny(c.body[:1], "{[") {
			bodyType = "application/json"
		}
		c.headers["Content-Type"] = bodyType
	}
	return c, nil
}
