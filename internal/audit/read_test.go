package audit

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func dangerousPreview() string {
	return encode(fields{"steps": replacing(using(entry(orchid, "old")), using(entry(orchid, "new")))})
}

func TestInputThatIsRefused(t *testing.T) {
	for input, want := range map[string]string{
		"":                          "is empty",
		" \r\n":                     "is empty",
		"Previewing update (dev):":  "not JSON",
		`{"steps": [{}], hunter22}`: "not JSON",
		"Logging in using access token from PULUMI_ACCESS_TOKEN\n{}": `before the JSON; it starts "Logging in using access token from ..."`,
		"\r\n[db] connecting with hunter22\r\n{\r\n}":                `it starts "[db] connecting with ..."`,
		`{"level": "info", "password": "hunter22"}` + "\n{}":         "before the JSON",
		`Running...{"steps": [{}]}`:                                  `it starts "Running... ..."`,
		`{}`:                                                         "neither",
		`null`:                                                       "neither",
		`[1]`:                                                        "neither",
		`{"steps": []}`:                                              "neither",
		`{"steps": "hunter22"}`:                                      "neither",
		`{"steps": [{"op": 1}]}`:                                     "neither",
		`{"version": 3, "checkpoint": {}}`:                           "neither",
		`{"steps": [{}], "deployment": {}}`:                          "neither",
		`{"sequence": 0, "preludeEvent": {}}`:                        "engine events",
		`{"steps": [{}]} error: preview failed`:                      "other text follows",
		`{"steps": [{}]} {"steps": [{}]}`:                            "other text follows",
	} {
		_, err := Run(strings.NewReader(input), Policy{}, now)
		require.ErrorContains(t, err, want, input)
		assert.NotEmpty(t, problem.Hint(err))
		assert.NotContains(t, problem.Text(err), "hunter22")
	}
}

func TestInputCutOffAnywhereIsRefused(t *testing.T) {
	for _, whole := range []string{dangerousPreview(), encode(exportOf(workloadState("k8s", "1")))} {
		for end := 1; end < len(whole); end++ {
			_, err := Run(strings.NewReader(whole[:end]), Policy{}, now)
			require.ErrorContains(t, err, "cut off", whole[:end])
		}
	}
}

func TestInputAsWindowsSavesIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(dangerousPreview() + "\r\n")
	require.NoError(t, err)
	for _, input := range []string{utf16, "\ufeff" + dangerousPreview()} {
		report, err := Run(strings.NewReader(input), Policy{}, now)
		require.NoError(t, err)
		assert.Equal(t, "fail same-cluster", summary(report))
	}
}

func FuzzRun(f *testing.F) {
	f.Add(dangerousPreview())
	f.Add(encode(exportOf(providerState("k8s", "1", using(entry(orchid, "ca"))), workloadState("k8s", "1"))))
	f.Fuzz(func(t *testing.T, input string) {
		report, err := Run(strings.NewReader(input), Policy{}, now)
		if err != nil {
			assert.NotEmpty(t, problem.Hint(err))
			return
		}
		require.NoError(t, report.WriteMarkdown(io.Discard))
		assert.Equal(t, report.Failed(), strings.Contains("\n"+text(t, report), "\nfail  "))
	})
}
