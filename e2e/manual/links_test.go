package manual_test

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

var (
	link         = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchors = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// anchors returns those that GitHub makes of a page's headings.
func anchors(markdown string) (found []string) {
	for _, match := range heading.FindAllStringSubmatch(markdown, -1) {
		found = append(found, "#"+strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range allPages(t) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := os.Stat(rig.Root(target)); assert.NoError(t, err, page) && match[2] != "" {
				assert.Contains(t, anchors(read(t, target)), match[2], "%s links to %s", page, target)
			}
		}
	}
}

// The tag in each command that installs from a git URL is this version's.
func TestTheManualInstallsThisVersion(t *testing.T) {
	pinned, found := regexp.MustCompile(`(?:pulumi-resource-eksauth@|clone --branch )v(\S+)`), 0
	for _, page := range allPages(t) {
		for _, match := range pinned.FindAllStringSubmatch(read(t, page), -1) {
			assert.Equal(t, version.String(), match[1], page)
			found++
		}
	}
	assert.Positive(t, found)
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index := read(t, "docs/README.md")
	for _, page := range allPages(t) {
		if name, inDocs := strings.CutPrefix(page, "docs/"); inDocs && name != "README.md" {
			assert.Contains(t, index, "]("+name+")")
		}
	}
}

// The Pulumi Registry copies these two pages, and no other.
func TestTheRegistrysPagesHaveNoRelativeLinks(t *testing.T) {
	for _, page := range []string{"docs/_index.md", "docs/installation-configuration.md"} {
		assert.NotContains(t, strings.NewReplacer("](https://", "", "](#", "").Replace(read(t, page)), "](", page)
	}
}
