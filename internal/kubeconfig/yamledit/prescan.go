package yamledit

import "bytes"

// The YAML library builds its whole tree before anything can be measured, which for a large,
// dense text takes seconds and a gigabyte. prescan finds the same faults as checkTree in one
// cheap pass. It only ever underestimates: checkTree has the last word.
type prescan struct {
	text    []byte
	pos     int
	line    int // offset of the current line's start
	blocks  []block
	flow    int  // open brackets
	size    int  // bytes of scalars so far, aliases expanded
	values  int  // so far, an alias counting as one
	inItem  bool // inside brackets, something has come since the last bracket or comma
	open    []openAnchor
	anchors map[string]int
}

// block is a block list or mapping that is still open.
type block struct {
	column int
	list   bool
}

type openAnchor struct {
	name  string
	depth int // collections open around the anchored value
	size  int // prescan.size where the value starts
}

// Below this size the library is quick whatever the text holds.
const prescanFrom = 256 << 10

func checkLimitsEarly(text []byte) error {
	if len(text) < prescanFrom {
		return nil
	}
	return scanLimits(text)
}

func scanLimits(text []byte) error {
	s := &prescan{text: text, anchors: map[string]int{}}
	for s.skipSpace(); s.pos < len(text); s.skipSpace() {
		s.token()
		if s.depth() > MaxDepth {
			return errTooDeep()
		}
		if s.size > MaxSize {
			return errExpandsTooFar()
		}
	}
	if s.values > MaxValues {
		return errTooManyValues()
	}
	return nil
}

func (s *prescan) depth() int { return len(s.blocks) + s.flow }

func (s *prescan) spaceAt(i int) bool {
	return i >= len(s.text) || isBlank(s.text[i]) || isBreak(s.text[i])
}

func (s *prescan) skipSpace() {
	for comment := false; s.pos < len(s.text); s.pos++ {
		switch c := s.text[s.pos]; {
		case isBreak(c):
			s.line, comment = s.pos+1, false
		case c == '#':
			comment = true
		case !comment && !isBlank(c):
			return
		}
	}
}

// token takes one token.
func (s *prescan) token() {
	start, column := s.pos, s.pos-s.line
	c := s.text[start]
	if s.flow > 0 && s.inItem && (c == ',' || c == ']' || c == '}') {
		s.values++
	}
	s.inItem = c != '[' && c != '{' && c != ','
	switch {
	case c == '[' || c == '{':
		s.flow++
		s.size++
		s.pos++
	case s.flow > 0 && (c == ']' || c == '}' || c == ',' || c == ':'):
		s.closeAnchors()
		if c == ']' || c == '}' {
			s.flow--
		}
		s.pos++
	case c == '-' && s.spaceAt(start+1) && s.flow == 0:
		s.enter(block{column, true})
		s.pos++
	case column == 0 && isDocumentMarker(s.text[start:]):
		s.blocks = nil
		s.pos += 3
	case column == 0 && c == '%':
		s.pos = endOfLine(s.text, start)
	case c == '?' && s.flow > 0:
		s.pos++
	case (c == '?' || c == ':') && s.spaceAt(start+1): // a key, or its value, in the long form
		s.enter(block{column, false})
		if c == '?' {
			s.values-- // the pair counts at its colon
		}
		s.pos++
	case c == '&':
		s.open = append(s.open, openAnchor{s.name(), s.depth(), s.size})
	case c == '*':
		s.size += s.anchors[s.name()]
		s.maybeKey(column)
	case c == '!':
		for !s.spaceAt(s.pos) {
			s.pos++
		}
	case c == '|' || c == '>':
		s.skipIndented()
	case c == '"' || c == '\'':
		s.pos = quotedEnd(s.text, start)
		s.size += (s.pos - start) / 10 // an escape of ten bytes can stand for one
		if bytes.ContainsAny(s.text[start:s.pos], "\r\n") {
			return
		}
		s.maybeKey(column)
	default:
		s.plain()
		if !s.maybeKey(column) && s.flow == 0 {
			s.skipIndented()
		}
	}
}

func (s *prescan) name() string {
	start := s.pos + 1
	s.pos = nameEnd(s.text, start)
	return string(s.text[start:s.pos])
}

// plain takes the part of a plain scalar that is on this line or, inside brackets, all of it.
func (s *prescan) plain() {
	for ; s.pos < len(s.text); s.pos++ {
		c := s.text[s.pos]
		if c == ':' && s.spaceAt(s.pos+1) || c == '#' && s.spaceAt(s.pos-1) ||
			s.flow == 0 && isBreak(c) || s.flow > 0 && (c == ',' || c == '[' || c == ']' || c == '{' || c == '}') {
			return
		}
		if !s.spaceAt(s.pos) {
			s.size++
		}
	}
}

// maybeKey takes the colon after a block mapping's key, if one follows.
func (s *prescan) maybeKey(column int) bool {
	for s.pos < len(s.text) && isBlank(s.text[s.pos]) {
		s.pos++
	}
	if s.flow > 0 || s.pos >= len(s.text) || s.text[s.pos] != ':' {
		return false
	}
	s.enter(block{column, false})
	s.pos++
	return true
}

// enter notes an item or key of b, which ends every collection that is indented further.
func (s *prescan) enter(b block) {
	s.values++
	for len(s.blocks) > 0 {
		last := s.blocks[len(s.blocks)-1]
		if last == b {
			s.closeAnchors()
			return
		}
		if last.column < b.column || last.column == b.column && b.list {
			break
		}
		s.blocks = s.blocks[:len(s.blocks)-1]
	}
	s.blocks = append(s.blocks, b)
}

// closeAnchors ends the anchored values of the innermost collection, as its next entry starts.
func (s *prescan) closeAnchors() {
	for len(s.open) > 0 && s.open[len(s.open)-1].depth >= s.depth() {
		a := s.open[len(s.open)-1]
		s.open = s.open[:len(s.open)-1]
		s.anchors[a.name] = s.size - a.size
	}
}

// skipIndented passes the rest of this line, and the lines that continue its scalar.
func (s *prescan) skipIndented() {
	parent := -1
	if len(s.blocks) > 0 {
		parent = s.blocks[len(s.blocks)-1].column
	}
	for {
		s.pos = endOfLine(s.text, s.pos)
		s.skipSpace()
		if s.pos >= len(s.text) || s.pos-s.line <= parent {
			return
		}
	}
}

func isDocumentMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) &&
		(len(line) == 3 || isBlank(line[3]) || isBreak(line[3]))
}
