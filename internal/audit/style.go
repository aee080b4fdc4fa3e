package audit

import (
	"fmt"
	"strconv"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// style is how a format prints what came from the input. audit's own words are the same in every format.
type style struct {
	// name prints the name of a resource or an object, and text anything else.
	name, text func(string) string
}

func plainStyle() style { return style{name: strconv.Quote, text: ascii.Printable} }

// mention is a piece of the input that a sentence of audit's has in it.
type mention interface{ in(style) string }

// in gives a resource's type and name.
func (u urn) in(s style) string {
	if u.isProvider() {
		return "provider " + s.name(u.name())
	}
	return s.text(u.kind()) + " " + s.name(u.name())
}

// quotation is text that audit did not write.
type quotation string

func (q quotation) in(s style) string { return s.text(string(q)) }

// sentence is audit's own words, with a %s for each mention.
type sentence struct {
	words    string
	mentions []mention
}

func (t sentence) in(s style) string {
	if len(t.mentions) == 0 {
		return t.words
	}
	printed := make([]any, len(t.mentions))
	for i, m := range t.mentions {
		printed[i] = m.in(s)
	}
	return fmt.Sprintf(t.words, printed...)
}
