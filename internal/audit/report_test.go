package audit

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatAllowApproves(t *testing.T) {
	a, b := live("core/v1:ConfigMap", "a", "default/a"), with(live("core/v1:ConfigMap", "b", "default/b"), "parent", chart)
	preview := previewOf(deleted(a), deleted(b))
	for _, c := range []struct {
		allow  []string
		want   string
		unused []string
	}{
		{[]string{"removed"}, "note removed", nil},
		{[]string{"removed:k8s"}, "note removed", nil},
		{[]string{"removed:" + providers + "k8s"}, "note removed", nil},
		{[]string{"removed:" + a["urn"].(string), "removed:chart"}, "note removed", nil},
		{[]string{"removed:a"}, "fail removed, note removed", nil},
		{[]string{"replaced", "removed:c", "removed:app-dev"}, "fail removed", []string{"replaced", "removed:c", "removed:app-dev"}},
	} {
		report := runWith(t, Policy{Strict: true}, preview, c.allow...)
		assert.Equal(t, c.want, summary(report), c.allow)
		assert.Equal(t, c.unused, report.UnusedApprovals)
		assert.Contains(t, text(t, report), `ConfigMap "a"`, "what is approved is still printed")
	}
	for _, refused := range []string{"preview-failed", "preview-failed:a", "", "remove", "removed:"} {
		_, err := ParseApproval(refused)
		assert.Error(t, err, refused)
	}
}

func TestTheSuggestedAllowApprovesItsFindingAlone(t *testing.T) {
	on := func(provider string, state fields) fields {
		return deleted(with(state, "provider", providers+provider+"::1"))
	}
	preview := previewOf(
		on("one", live("core/v1:Service", "web", "default/web")), on("two", live("core/v1:Secret", "web", "default/web")),
		on("three", live("core/v1:Secret", "line\nbreak", "default/a")),
		on("four", with(live("core/v1:Secret", "b", "default/b"), "parent", chart)), on("four", with(live("core/v1:Secret", "c", "default/c"), "parent", chart)),
	)
	findings := run(t, preview).Findings
	require.Len(t, findings, 4)
	assert.Equal(t, "removed:chart", findings[0].Allow)
	for _, f := range findings {
		for _, again := range run(t, preview, f.Allow).Findings {
			assert.Equal(t, again.Provider == f.Provider, again.Allowed, f.Allow)
		}
	}
}

func TestOnlyOurOwnMessagesArePassedOn(t *testing.T) {
	const ours = stackPrefix + "eksauth:index:Kubeconfig::prod"
	newCA := fields{"urn": ours, "severity": "warning", "message": "warning: EKS has a new CA.\n"}
	report := run(t, with(previewOf(), "diagnostics", []fields{
		newCA, newCA,
		{"urn": ours, "severity": "error", "message": "error: resource 'prod': property env value {map[A:hunter22]} has a problem: is wrong\n"},
		{"urn": web, "severity": "warning", "message": "warning: hunter22"},
	}))
	assert.Equal(t, []Message{
		{ours, "error", "resource 'prod': property env has a problem: is wrong"}, {ours, "warning", "EKS has a new CA."},
	}, report.Messages)
	assert.Contains(t, text(t, report), `warning for eksauth:index:Kubeconfig "prod": EKS has a new CA.`)
}

// outsideCodeSpans drops each code span of a line, as CommonMark finds them.
func outsideCodeSpans(line string) string {
	runs := regexp.MustCompile("`+").FindAllStringIndex(line, -1)
	for i, opening := range runs {
		for _, closing := range runs[i+1:] {
			if closing[1]-closing[0] == opening[1]-opening[0] {
				return line[:opening[0]] + outsideCodeSpans(line[closing[1]:])
			}
		}
	}
	return line
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	for _, name := range []string{
		"[MARK](https://example.com)", "<img src=MARK>", "@MARK #1", "`MARK", "a`` *MARK* `", "\n# MARK", `" *MARK* \`, "www.MARK.com", "` `MARK` \"",
	} {
		state := with(live("core/v1:ConfigMap", name, "default/"+name), "provider", providers+name+"::1")
		successor := with(state, "provider", providers+name+"2::2")
		preview := with(previewOf(stepOf("replace", state, successor, "provider"), stepOf("replace", with(state, "id", "b"), state, name)),
			"diagnostics", []fields{{"urn": stackPrefix + "eksauth:index:Kubeconfig::" + name, "severity": "error", "message": "a <b>MARK</b> @MARK"}})
		var out strings.Builder
		require.NoError(t, run(t, preview).WriteMarkdown(&out))
		assert.Contains(t, out.String(), "MARK")
		for line := range strings.Lines(out.String()) {
			assert.NotContains(t, outsideCodeSpans(line), "MARK", line)
		}
	}
}
