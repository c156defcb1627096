package report

import "regexp"

const secretName = `(?:passw(?:or)?d|secret|token|(?:api|access|licen[sc]e)[_-]?key)[\w-]*`

var (
	urlUser = regexp.MustCompile(`(://)[^/\s"']*(@)`)
	// A secret follows its name and a sign, a flag, or the word of an HTTP header.
	namedSecret = regexp.MustCompile(`(?i)(` + secretName + `\\?["']?[ \t]*[=:][ \t]*|-` + secretName + `[ \t]+|\bbearer[ \t]+)` +
		`(?:\\"[^"\n]*"|"[^"\n]*"|'[^'\n]*'|[^\s"'{&$\\][^\s"'&]*)`)
)

// WithoutSecrets hides passwords, tokens and keys in text that a page will show, since a report is made to be passed on.
func WithoutSecrets(text string) string {
	return namedSecret.ReplaceAllString(urlUser.ReplaceAllString(text, "$1(hidden)$2"), "$1(hidden)")
}
