package awscall

import (
	"context"
	"errors"
	"fmt"
)

// mostPages is far more than any real listing has. A page holds up to 100 items.
const mostPages = 2000

// Paginator is any of the SDK's paginators.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// AllPages gathers a listing. read returns a page's items and the token of the next. Unlike the SDK it fails on a page
// that has no list at all, on a token that comes twice and on a listing with no end.
func AllPages[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], read func(Page) ([]Item, *string)) ([]Item, error) {
	var all []Item
	for seen := map[string]bool{}; pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		items, next := read(page)
		all = append(all, items...)
		switch {
		case items == nil && next == nil: // AWS sends an empty list when it has nothing.
			return nil, ErrEmptyAnswer
		case next == nil:
			return all, nil
		case seen[*next]:
			return nil, errors.New("AWS gave the same page twice")
		case len(seen) == mostPages:
			return nil, fmt.Errorf("the listing had no end after %d pages", mostPages)
		}
		seen[*next] = true
	}
	return all, nil
}
