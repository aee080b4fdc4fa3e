package reader_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

// author writes kubeconfigs as tools and people do.
type author struct {
	*rand.Rand
	// ca, cert and key are PEM in base64.
	ca, cert, key string
}

func pick[T any](a author, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a author) sometimes(text string) string { return pick(a, "", "", "", text) }

func (a author) cluster(i int) string {
	return fmt.Sprintf("server: %s\n", pick(a, fmt.Sprintf("https://%X.gr7.eu-west-1.eks.amazonaws.com", 0xA1B2C+i), `"https://127.0.0.1:1"`)) +
		pick(a, "certificate-authority-data: "+a.ca, "certificate-authority-data: "+a.ca, "certificate-authority: ca.pem", "insecure-skip-tls-verify: true",
			"certificate-authority-data: !!binary |\n  "+base64.StdEncoding.EncodeToString([]byte(a.ca))) + "\n" +
		a.sometimes("proxy-url: socks5://127.0.0.1:1\n") +
		a.sometimes("extensions:\n- name: cluster_info\n  extension:\n    provider: minikube\n    version: 1.33\n"+
			"    more: "+pick(a, "{retries: 3, fips: false}", `[yes, "no", Off, ~, "7"]`, "[0x1F, 017, 1_000, 1e3, -.5, 12:30]", "[2031-01-01, 9007199254740993]")+"\n")
}

func (a author) user() string {
	args := pick(a, " [eks, get-token, --cluster-name, orchid]", "\n  - --region\n  - eu-west-1\n  - eks\n  - get-token\n  - --cluster-name\n  - 'orchid'")
	exec := "exec:\n  apiVersion: client.authentication.k8s.io/" + pick(a, "v1beta1", "v1beta1", "v1alpha1", "v1\n  interactiveMode: Never") +
		"\n  command: aws\n  args:" + args + "\n" + pick(a, "", "  env: null\n", "  env:\n  - name: AWS_PROFILE\n    value: \"ops\"\n") +
		a.sometimes("  provideClusterInfo: false\n") + a.sometimes("  installHint: "+pick(a, "|", "|-", "|+", ">")+"\n    Install it\n    # like so\n"+a.sometimes("\n"))
	return pick(a, exec, exec, exec, exec, "token: abc.def\n", "client-certificate-data: "+a.cert+"\nclient-key-data: "+a.key+"\n",
		"auth-provider:\n  name: oidc\n  config:\n    client-id: kubernetes\n") + a.sometimes(a.sometimes("as: admin\nas-groups:\n- ops\n"))
}

func indented(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+by) + "\n"
}

// sections returns the top-level parts of a sound kubeconfig, in some order.
func (a author) sections() []string {
	listIndent, nameFirst := pick(a, "", "", "  ", "    "), a.IntN(2) == 0
	entry := func(section, name, body string) string {
		name, body = "name: "+name+a.sometimes(" # mine")+"\n", section+":\n"+indented(body, pick(a, "  ", "  ", "    "))
		text := body + name
		if nameFirst || section == "user" {
			text = name + body
		}
		return a.sometimes(pick(a, "\n", "# next\n")) + indented("- "+indented(text, "  ")[2:], listIndent)
	}
	clusters, contexts, users := "clusters:\n", "contexts:\n", "users:\n"
	var names []string
	for i := range 1 + a.IntN(3) {
		name := fmt.Sprintf(pick(a, "dev%d", "arn:aws:eks:eu-west-1:111122223333:cluster/c%d", `"%d"`, "'Zoë %d'"), i)
		names = append(names, name)
		clusters += entry("cluster", name, a.cluster(i))
		contexts += entry("context", name, "cluster: "+name+"\nuser: "+name+"\n"+a.sometimes("namespace: apps\n"))
		users += entry("user", name, a.user())
	}
	if a.IntN(6) == 0 {
		contexts += indented("- name: base\n  context: &base {cluster: "+`"0"`+", user: dev0}\n- name: derived\n  context:\n    <<: *base\n    namespace: web\n", listIndent)
	}
	parts := []string{
		"apiVersion: v1\n", clusters, contexts, "current-context: " + pick(a, names...) + "\n", "kind: Config\n",
		pick(a, "", "preferences: {}\n", "x-team: платформа\n"), users,
	}
	if a.IntN(3) == 0 {
		a.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	}
	return parts
}

// restyle gives the text as it is, or as another tool would write it again.
func (a author) restyle(text string) string {
	compact, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(fmt.Sprintf("%v:\n%s", err, text))
	}
	var spread bytes.Buffer
	_ = json.Indent(&spread, compact, "", pick(a, "\t", "  "))
	sorted, _ := yaml.JSONToYAML(compact)
	return pick(a, text, text, text, text, "# mine\n---\n"+text, string(sorted), string(compact), spread.String()+"\n")
}

// slip makes one of the mistakes of editing by hand, which may or may not matter to kubectl.
func (a author) slip(text string) string {
	lines := strings.SplitAfter(text, "\n")
	at := a.IntN(len(lines))
	line := lines[at]
	indent := line[:len(line)-len(strings.TrimLeft(line, " -"))]
	key, value, isPair := strings.Cut(line, ": ")
	switch choice := a.IntN(20); {
	case choice < 6 && isPair:
		lines[at] = key + ": " + a.oddValue() + "\n"
	case choice == 6 && isPair:
		lines[at] = pick(a, key+":"+value, key+" "+value, strings.ToUpper(key)+": "+value, key+":\u00a0"+value, key+":\t"+value)
	case choice == 7:
		return strings.Replace(text, pick(a, `"`, "'", "]", "- "), "", 1)
	case choice == 8:
		lines[at] = line + line
	case choice == 9:
		lines[at] = pick(a, "", "# "+line)
	case choice == 10:
		lines[at] = pick(a, " ", "  ", "\t", "\ufeff") + line
	case choice == 11:
		lines[at] = strings.TrimPrefix(line, pick(a, " ", "  "))
	case choice == 12:
		return text[:a.IntN(len(text)+1)]
	case choice == 13:
		return strings.Replace(text, "name: ", pick(a, "nam: ", "Name: "), 1+a.IntN(2))
	case choice == 14:
		return text + pick(a, pick(a, a.sections()...), a.fragment(), "---\n"+a.fragment(), "---\n", "...\n", "- name: last\n")
	case choice == 15:
		lines = slices.Insert(lines, at, lines[a.IntN(at+1):at]...)
	case choice == 16:
		lines[at] = a.fragment() + line
	case choice == 17:
		return strings.Replace(text, "apiVersion: v1\n", "apiVersion: "+pick(a, "client.authentication.k8s.io/v1beta1", "v2", "V1", "1", `""`)+"\n", 1)
	default:
		lines[at] = strings.Repeat(" ", len(indent)) + a.oddField() + "\n" + line
	}
	return strings.Join(lines, "")
}

func (a author) oddValue() string {
	return pick(a, "2031", "007", "1.10", "1e3", "0x1F", "1_000", "12:30", "2024-01-01", "yes", "off", "n", "True", `"true"`, "null", "~", "", `""`, "[]", "{}",
		"[a, b]", "<PASTE HERE>", "${CLUSTER}", "{{ .Values.name }}", "{name}", "REDACTED", "DATA+OMITTED", "QQ", "QQ== ", "a b", "a: b", "*star", "&and", "@me", "%x%",
		"!secret x", "!!str 12", "!!int x", "!!binary QQ==", ".inf", "“quoted”", `"C:\Users\me"`, `'it's'`, "http://127.0.0.1:1", "127.0.0.1:1", "- x", "|", "[1, 2]")
}

func (a author) oddField() string {
	return pick(a, "namespace: 2031", "token: x", "tokenFile: absent", "username: me", "password: 1234", "as-uid: u", "as-user-extra: {a: b}", "as-groups: ops",
		"certificate-authority: ca.pem", "certificate-authority: absent.pem", "client-certificate: absent.pem", "client-key: ca.pem", "proxy-url: proxy:3128",
		"disable-compression: 1", "interactiveMode: never", "env: {A: b}", "env: [{value: b}]", "args: eks get-token", "auth-provider: {name: gcp}", "exec: {}",
		"extensions: [{name: a, extension: 1}, {name: a}]", "extensions: {a: b}", "preferences: {colors: red}", "unknown: [1, {a: b}]", "name: other", "Kind: Pod", "<<: 1")
}

func (a author) fragment() string {
	return pick(a, "kind: Config\n", "kind: config\n", "apiVersion: v1\nkind: Secret\n", "current-context: other\n", "users: []\n", "clusters:\n", "```\n", "$ kubectl get pods\n",
		"<<<<<<< HEAD\n", "// note\n", "# note\n\t# more\n", "\t\n", "EOF\n", "}\n", "\x1b[0m\n", "- context:\n    cluster: x\n", "  - name: pasted\n    user: {}\n")
}

// save gives the text the line ends and encoding of some editor.
func (a author) save(text string) []byte {
	text = strings.ReplaceAll(pick(a, text, text, strings.TrimSuffix(text, "\n")), "\n", pick(a, "\n", "\n", "\r\n"))
	if a.IntN(12) == 0 {
		data, _ := unicode.UTF16(pick(a, unicode.LittleEndian, unicode.BigEndian), unicode.UseBOM).NewEncoder().Bytes([]byte(text))
		return data
	}
	return []byte(a.sometimes(a.sometimes("\ufeff")) + text)
}

func (a author) finish(sections []string) []byte {
	text := a.restyle(strings.Join(sections, ""))
	for range pick(a, 0, 1, 1, 1, 2) {
		text = a.slip(text)
	}
	return a.save(text)
}

func (a author) file() []byte { return a.finish(a.sections()) }

// list returns the files of a KUBECONFIG list: one kubeconfig in two parts, or two whose names may clash.
func (a author) list() [][]byte {
	parts := a.sections()
	if at := a.IntN(2 * len(parts)); at < len(parts) {
		return [][]byte{a.finish(parts[:at]), a.finish(parts[at:])}
	}
	return [][]byte{a.finish(parts), a.file()}
}
