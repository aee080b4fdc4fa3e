// Package awstime reads a time in the spellings that the AWS CLI takes from credential helpers and from its own files.
package awstime

import (
	"errors"
	"strings"
	"time"
)

// Parse reads a time that says which zone it is in. Its error does not quote the text.
func Parse(text string) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	for _, clock := range []string{
		"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", "20060102T150405", "Mon, 2 Jan 2006 15:04:05",
	} {
		// Any other zone's name is ambiguous.
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", "UTC", "GMT"} {
			for _, layout := range []string{clock + zone, clock + " " + zone} {
				if parsed, err := time.Parse(layout, text); err == nil {
					return parsed, nil
				}
			}
		}
	}
	if parsed, err := time.Parse("Mon Jan _2 15:04:05 UTC 2006", text); err == nil { // As `date -u` prints it.
		return parsed, nil
	}
	return time.Time{}, errors.New("is not a time with a zone, such as 2030-01-31T12:00:00Z")
}
