package problem

import (
	"fmt"
	"strings"
)

// List joins the names of all that one cause affects, for one line. It gives the first few, and counts the rest.
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
