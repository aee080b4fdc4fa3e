package yamledit

import "bytes"

// The YAML library builds its whole tree before anything can be measured, which for a large,
// dense text takes seconds and a gigabyte. prescan finds the same faults as checkTree in one
// cheap pass. It only ever underestimates, and gives up on what it cannot follow: checkTree has
// the last word.
type prescan struct {
	text    []byte
	pos     int
	line    int // offset of the current line's start
	blocks  []block
	flow    int // open brackets
	size    int // bytes of scalars so far, aliases expanded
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
	for s.skipSpace(); s.pos < len(text) && s.token(); s.skipSpace() {
		if s.depth() > MaxDepth {
			return errTooDeep()
		}
		if s.size > MaxSize {
			return errExpandsTooFar()
		}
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

// token takes one token, and reports whether the scan can go on.
func (s *prescan) token() bool {
	start, column := s.pos, s.pos-s.line
	switch c := s.text[start]; {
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
	case column == 0 && bytes.HasPrefix(s.text[start:], []byte("---")) && s.spaceAt(start+3):
		s.pos += 3
	case c == '&':
		s.open = append(s.open, openAnchor{s.name(), s.depth(), s.size})
	case c == '*':
		s.size += s.anchors[s.name()]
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
			return true
		}
		s.maybeKey(column)
	default:
		s.plain()
		if s.pos == start || c == '?' || c == '%' {
			return false
		}
		if !s.maybeKey(column) && s.flow == 0 {
			s.skipIndented()
		}
	}
	return true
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
	if s.flow > 0 || s.pos >= len(s.text) || s.text[s.pos] != ':' {
		return false
	}
	s.enter(block{column, false})
	s.pos++
	return true
}

// enter notes an item or key of b, which ends every collection that is indented further.
func (s *prescan) enter(b block) {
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
