package guides_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
)

type curlCommand struct {
	method, url, body string
	header            http.Header
}

// shellWord matches a word in single quotes, in double quotes, or without quotes.
var shellWord = regexp.MustCompile(`'[^']*'|"(?:\\.|[^"\\])*"|[^\s\\]+`)

// parseCurl understands the few options that the guides use, and refuses any other.
func parseCurl(arguments string, variables map[string]string) (curlCommand, error) {
	var words []string
	for _, word := range shellWord.FindAllString(arguments, -1) {
		words = append(words, unquote(word, variables))
	}
	command := curlCommand{header: http.Header{}}
	defaultMethod := http.MethodGet
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-i":
		case word == "-X":
			i++
			command.method = words[i]
		case word == "-H":
			i++
			name, value, _ := strings.Cut(words[i], ": ")
			command.header.Add(name, value)
		case word == "-d":
			i++
			command.body = words[i]
			defaultMethod = http.MethodPost
		case strings.HasPrefix(word, variables["LETSREALTY_API_URL"]+"/"):
			command.url = word
		default:
			return command, fmt.Errorf("unknown argument %q", word)
		}
	}
	command.method = cmp.Or(command.method, defaultMethod)
	return command, nil
}

// unquote does what the shell does: it expands variables, except in single quotes.
func unquote(word string, variables map[string]string) string {
	switch word[0] {
	case '\'':
		return word[1 : len(word)-1]
	case '"':
		word = strings.ReplaceAll(word[1:len(word)-1], `\"`, `"`)
	}
	return os.Expand(word, func(name string) string { return variables[name] })
}

func (c curlCommand) send(ctx context.Context) (message, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, c.url, strings.NewReader(c.body))
	if err != nil {
		return message{}, err
	}
	request.Header = c.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return message{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return message{firstLine: response.Proto + " " + response.Status, header: response.Header, body: string(body)}, err
}
