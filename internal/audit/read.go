package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// maxItemBytes bounds the memory that reading takes. The input as a whole has no limit.
const maxItemBytes = 64 << 20

const rightInput = "give it the standard output of `" + PreviewCommand + "` or of `pulumi stack export`"

var (
	errTooLarge   = problem.New(fmt.Sprintf("one item of the JSON is over the limit of %d MiB", maxItemBytes>>20), rightInput)
	errWrongShape = problem.New("the JSON is neither a preview nor a stack export", rightInput)
	errEvents     = problem.New("the JSON is a stream of engine events, not a preview", "unset PULUMI_ENABLE_STREAMING_JSON_PREVIEW, and "+rightInput)
)

// read hands each item of a preview to planned, or each of an export to stored, and says which it was.
func read(input io.Reader, planned *preview, stored *export) (Input, error) {
	s := newStream(input)
	var isPreview, isExport bool
	err := s.object(func(key string) error {
		switch key {
		case "steps":
			return each(s, func(item step) { isPreview = true; planned.addStep(item) })
		case "diagnostics":
			return each(s, func(item diagnostic) { isPreview = true; planned.addDiagnostic(item) })
		case "changeSummary":
			isPreview = true
			return s.decode(&planned.summary)
		case "config":
			isPreview = true
			return s.object(func(key string) error {
				var value jsontext.Value
				err := s.decode(&value)
				planned.addConfig(key, value)
				return err
			})
		case "deployment":
			isExport = true
			return s.object(func(key string) error {
				if key == "resources" {
					return each(s, stored.add)
				}
				return s.skip()
			})
		case "sequence":
			return errEvents
		}
		return s.skip()
	})
	if !isPreview && !isExport && !errors.Is(err, errEvents) {
		if before := textBeforeJSON(s.head); before != nil {
			return "", before
		}
	}
	if err != nil {
		return "", s.explain(err)
	}
	end := s.decoder.InputOffset()
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return "", problem.New(fmt.Sprintf("other text follows the JSON, after byte %d", end), rightInput)
	}
	switch {
	case isPreview == isExport:
		return "", errWrongShape
	case isPreview:
		return Preview, nil
	}
	return Export, nil
}

// stream walks a JSON document, holding one item of it at a time. It uses the module that mirrors encoding/json/v2, which
// passes over the bulk of a resource once where encoding/json does so twice.
type stream struct {
	decoder *jsontext.Decoder
	// allowance is what the current item may still take.
	allowance *io.LimitedReader
	// head is how the input starts.
	head []byte
}

func newStream(input io.Reader) *stream {
	// Windows PowerShell's > writes UTF-16.
	buffered := bufio.NewReaderSize(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), 64<<10)
	head, _ := buffered.Peek(buffered.Size()) // The decoder meets any error again.
	text := &io.LimitedReader{R: buffered, N: maxItemBytes}
	return &stream{decoder: jsontext.NewDecoder(text, asPulumiWrites()), allowance: text, head: bytes.Clone(head)}
}

func asPulumiWrites() jsontext.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (s *stream) decode(into any) error {
	s.allowance.N = maxItemBytes
	return json.UnmarshalDecode(s.decoder, into)
}

func (s *stream) skip() error {
	s.allowance.N = maxItemBytes
	_, err := s.decoder.ReadValue()
	return err
}

// within calls next for each member of the object or array that opening starts. Null has none.
func (s *stream) within(opening jsontext.Kind, next func() error) error {
	first, err := s.decoder.ReadToken()
	if err != nil || first.Kind() == 'n' {
		return err
	}
	if first.Kind() != opening {
		return errWrongShape
	}
	for s.decoder.PeekKind() != '}' && s.decoder.PeekKind() != ']' {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = s.decoder.ReadToken()
	return err
}

// object calls member with each key. That must read the value.
func (s *stream) object(member func(key string) error) error {
	return s.within('{', func() error {
		key, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(key.String())
	})
}

// each calls use with each element of an array.
func each[T any](s *stream, use func(T)) error {
	return s.within('[', func() error {
		var item T
		if err := s.decode(&item); err != nil {
			return err
		}
		use(item)
		return nil
	})
}

// textBeforeJSON returns an error if an object starts later in the input, as when a script logs to standard output.
// It quotes the first few words, up to one that has a digit or is long, as a key or a password would.
func textBeforeJSON(head []byte) error {
	const mostWords, longestWord = 6, 20
	text, opening := strings.TrimSpace(string(head)), "{"
	if strings.HasPrefix(text, opening) { // A log's line can be JSON too.
		opening = "\n{"
	}
	before, _, found := strings.Cut(text, opening)
	if !found {
		return nil
	}
	line, _, _ := strings.Cut(before, "\n")
	var start []string
	for _, word := range strings.Fields(new(secret.Redactor).Text(line)) {
		if len(start) == mostWords || len(word) > longestWord || strings.ContainsAny(word, "0123456789=") {
			break
		}
		start = append(start, word)
	}
	return problem.New(fmt.Sprintf("other text comes before the JSON; it starts %q", strings.Join(append(start, "..."), " ")),
		"send that text to standard error, and "+rightInput)
}

// explain rewords the decoder's errors, which can quote the input.
func (s *stream) explain(err error) error {
	const failed = "if Pulumi failed, its own error says why; "
	at := s.decoder.InputOffset()
	switch {
	case s.allowance.N == 0:
		return errTooLarge
	case errors.Is(err, io.EOF) && at == 0:
		return problem.New("the input is empty", failed+rightInput)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return problem.New("the JSON is cut off", failed+rightInput)
	case errors.As(err, new(*jsontext.SyntacticError)):
		return problem.New(fmt.Sprintf("the input is not JSON, from about byte %d", at), rightInput)
	case errors.As(err, new(*json.SemanticError)):
		return errWrongShape
	}
	return err
}
