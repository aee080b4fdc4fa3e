package rig

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Page is a page of the manual, or a section of one. Run types its commands as a reader would, and fails if their
// output is not what the page shows.
//
// In a console block, a line that starts with "$ " is a command, and goes on after a "\" or "|" at its end. It must exit
// 0, unless it ends with a comment such as "# exits 1". The lines below it are its stdout and stderr, together and
// whole. Among them, a line of "..." stands for any number of lines, and "…" for any text within one line. If a page
// shows no output for a command, none is compared.
type Page struct {
	// Text is the Markdown.
	Text string

	tb       TB
	path     string
	standIns *[]standIn
}

// standIn is a text in the page that stands for one that only the test knows.
type standIn struct{ shown, real string }

// Block is a fenced block of code, without the indentation of its fence.
type Block struct{ Language, Code string }

// ReadPage reads a page by its path in the checkout, such as "docs/guides/tunnel.md".
func ReadPage(tb TB, path string) Page {
	tb.Helper()
	text, err := os.ReadFile(Root(path))
	must(tb, err)
	return Page{Text: string(text), tb: tb, path: path, standIns: new([]standIn)}
}

// StandsFor says that a text in the page, such as an EKS endpoint, stands for another in this test. The page's commands
// get the real text, and their output is compared with the shown one. It holds for the page and all of its sections.
func (p Page) StandsFor(shown, real string) {
	*p.standIns = append(*p.standIns, standIn{shown, real})
}

// Real returns a text of the page, with the real value in place of each stand-in.
func (p Page) Real(text string) string {
	for _, s := range *p.standIns {
		text = strings.ReplaceAll(text, s.shown, s.real)
	}
	return text
}

// Section returns the part under the first heading that starts with the given words, up to the next of its level.
func (p Page) Section(heading string) Page {
	p.tb.Helper()
	var section strings.Builder
	level, inFence := 0, false
	for line := range strings.Lines(p.Text) {
		inFence = inFence != strings.HasPrefix(strings.TrimSpace(line), "```")
		marks, title, _ := strings.Cut(line, " ")
		isHeading := !inFence && marks != "" && strings.Trim(marks, "#") == ""
		if isHeading && len(marks) <= level {
			break
		}
		if isHeading && level == 0 && strings.HasPrefix(title, heading) {
			level = len(marks)
		}
		if level > 0 {
			section.WriteString(line)
		}
	}
	if level == 0 {
		p.tb.Fatalf("%s has no heading that starts with %q", p.path, heading)
	}
	p.Text = section.String()
	return p
}

var fence = regexp.MustCompile("(?ms)^( *)```(\\w+)\n(.*?)^ *```")

// Blocks returns the blocks in the given languages, or all of them, in order.
func (p Page) Blocks(languages ...string) (blocks []Block) {
	for _, match := range fence.FindAllStringSubmatch(p.Text, -1) {
		if len(languages) == 0 || slices.Contains(languages, match[2]) {
			blocks = append(blocks, Block{match[2], strings.ReplaceAll("\n"+match[3], "\n"+match[1], "\n")[1:]})
		}
	}
	return blocks
}

// Run runs every console block, of which there must be one.
func (p Page) Run(w *World) {
	p.tb.Helper()
	blocks := p.Blocks("console")
	if len(blocks) == 0 {
		p.tb.Fatalf("%s has no console block in:\n%s", p.path, p.Text)
	}
	for _, block := range blocks {
		p.RunBlock(w, block)
	}
}

var (
	promptedCommand = regexp.MustCompile(`(?m)^\$ ((?:.*[\\|]\n)*.*)\n`)
	exitComment     = regexp.MustCompile(`# exits (\d+)$`)
)

// RunBlock runs the commands of a console block in the world's home folder, which the page calls /home/you. Each has a
// shell of its own, but a command that is just `export NAME=value` holds for the rest. It returns all that they printed.
func (p Page) RunBlock(w *World, block Block) (printed string) {
	p.tb.Helper()
	p.standIns = new(append(slices.Clone(*p.standIns), standIn{"/home/you", w.Home}))
	commands, shown := promptedCommand.FindAllStringSubmatch(block.Code, -1), promptedCommand.Split(block.Code, -1)
	if shown[0] != "" {
		p.tb.Fatalf("%s: a console block must start with \"$ \":\n%s", p.path, block.Code)
	}
	for i, match := range commands {
		command, wantCode := p.Real(match[1]), 0
		if pair, isExport := strings.CutPrefix(command, "export "); isExport {
			name, _, _ := strings.Cut(pair, "=")
			w.Setenv(name + "=" + w.Run("/bin/sh", "-c", command+"\nprintf %s \"$"+name+"\""))
			continue
		}
		if comment := exitComment.FindStringSubmatch(command); comment != nil {
			wantCode, _ = strconv.Atoi(comment[1]) // The pattern took only digits.
		}
		output := w.Try("/bin/sh", "-c", "exec 2>&1\n"+command)
		if output.ExitCode != wantCode {
			p.tb.Fatalf("%s: `%s` exited %d, not %d:\n%s", p.path, match[1], output.ExitCode, wantCode, output)
		}
		if shown[i+1] != "" {
			p.Shows(shown[i+1], output.Stdout)
		}
		printed += output.Stdout
	}
	return printed
}

var spaceAtLineEnds = regexp.MustCompile(`(?m)[ \t\r]+$`)

// Shows fails unless a sample from the page matches what was really printed. Space at the ends of lines does not count.
func (p Page) Shows(sample, printed string) {
	p.tb.Helper()
	tidy := func(text string) string { return strings.Trim(spaceAtLineEnds.ReplaceAllString(text, ""), "\n") + "\n" }
	for _, s := range *p.standIns {
		printed = strings.ReplaceAll(printed, s.real, s.shown)
	}
	var pattern strings.Builder
	for line := range strings.Lines(tidy(sample)) {
		if strings.TrimSpace(line) == "..." {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	if !regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(tidy(printed)) {
		p.tb.Fatalf("%s shows:\n%s\nbut the real output is:\n%s", p.path, sample, printed)
	}
}
