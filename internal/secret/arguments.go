package secret

import "strings"

// valueIn returns the part of an argument that is not the name of a flag. In -phunter2, only -p is known to be a name.
func valueIn(argument string) span {
	name, _, _ := strings.Cut(argument, "=")
	switch {
	case strings.HasPrefix(name, "--") && lengthWhile(name, isNameCharacter) == len(name):
		return span{min(len(name+"="), len(argument)), len(argument)}
	case len(name) >= len("-p") && name[0] == '-' && name[1] != '-' && isNameCharacter(rune(name[1])):
		return span{len("-p"), len(argument)}
	}
	return span{0, len(argument)}
}

// Arguments returns the arguments of a program that we know nothing of. Any value may be a password, so only the names
// of flags are left.
func (r *Redactor) Arguments(arguments []string) []string {
	shown := make([]string, len(arguments))
	for i, argument := range arguments {
		found := findInWord(arguments, i)
		if value := valueIn(argument); value.start < value.end {
			found = append(found, value)
		}
		shown[i] = r.hide(argument, found)
	}
	return shown
}

// AddArgument learns the value that Arguments hides. An argument may be a script, so its words are learnt too. Many are
// ordinary words, so keep this Redactor for what that program itself prints.
func (r *Redactor) AddArgument(argument string) {
	words := strings.Fields(argument)
	if len(words) > 0 && !strings.Contains(words[0], "=") { // A program's name helps to read its error.
		words = words[1:]
	}
	for _, word := range append(words, argument) {
		value := strings.TrimPrefix(word[valueIn(word).start:], "=")
		_, assigned, _ := strings.Cut(value, "=")
		r.Add(value, strings.Trim(value, `'";`), strings.Trim(assigned, `'";`))
	}
}
