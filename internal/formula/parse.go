package formula

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

const (
	// MaxLength is the most bytes that a formula can have.
	MaxLength = 50_000
	// maxDepth is the most operations that can wait on one another, as in a sum of that many terms.
	maxDepth = 2000
)

// A Scope reads many formulas in the same variables.
type Scope struct {
	variables []Variable
	positions map[string]int
	// hasKeyword says that a variable has the name of a keyword.
	hasKeyword bool
}

// NewScope returns the scope of some variables. Of two with one name, the first counts.
func NewScope(variables []Variable) Scope {
	s := Scope{variables: variables, positions: make(map[string]int, len(variables))}
	for i, variable := range slices.Backward(variables) {
		s.positions[variable.Name], s.hasKeyword = i, s.hasKeyword || slices.Contains(keywords, variable.Name)
	}
	return s
}

// Parse is the function Parse in the scope's variables.
func (s Scope) Parse(text string) (*Formula, error) { return s.build(text, (*compiler).value) }

// Parse reads a formula in the given variables. Their names win over those of
// constants and keywords. A name that is no plain word is written in quotes.
func Parse(text string, variables []Variable) (*Formula, error) {
	return NewScope(variables).Parse(text)
}

// ParseCondition is Parse for a formula that must be true or false.
func ParseCondition(text string, variables []Variable) (*Formula, error) {
	return NewScope(variables).build(text, (*compiler).condition)
}

// ParseInequality reads a constraint such as "stress <= 4e4" and returns its
// margin, here 4e4 - stress, which is at least 0 exactly where it holds. The
// margin of "a and b" is the smaller of the two, and of "a or b" the larger.
func ParseInequality(text string, variables []Variable) (*Formula, error) {
	return NewScope(variables).build(text, (*compiler).constraint)
}

func (s Scope) build(text string, compile func(*compiler, ast.Node) term) (*Formula, error) {
	c := &compiler{Formula: &Formula{text: text}, Scope: s, known: map[step]int{}, terms: map[ast.Node]term{}, aliases: map[string]string{}}
	// Step 0 is what an unused argument reads.
	c.constant(0)
	if root := c.syntax(); c.err == nil {
		c.result = compile(c, root).step
	}
	if c.err != nil {
		return nil, fmt.Errorf("in the formula %q: %w", shorten(text), c.err)
	}
	return c.Formula, nil
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 80 {
		return string(runes[:77]) + "..."
	}
	return text
}

// tokens finds strings, words, and the marks that expr would take for a comment.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\"(?:\\\\.|[^\"\\\\])*\"|'(?:\\\\.|[^'\\\\])*'|`[^`]*`|[\\pL\\pN_$]+|//|/\\*")
})

var keywords = []string{"in", "or", "and", "not", "let", "matches", "contains", "startsWith", "endsWith", "true", "false", "nil"}

// syntax returns expr's tree of the formula.
func (c *compiler) syntax() ast.Node {
	if len(c.text) > MaxLength {
		c.fail("it is longer than the limit of %d characters", MaxLength)
		return nil
	}
	if strings.TrimSpace(c.text) == "" {
		c.fail("it is empty")
		return nil
	}
	source := c.text
	if c.hasKeyword || strings.Contains(source, "//") || strings.Contains(source, "/*") {
		source = tokens().ReplaceAllStringFunc(source, c.respell)
	}
	tree, err := parser.ParseWithConfig(source, &conf.Config{DisableIfOperator: true})
	if located := (*file.Error)(nil); errors.As(err, &located) {
		c.fail("%s", explain([]rune(c.text), located))
	} else if err != nil {
		c.fail("%v", err)
	}
	if c.err != nil {
		return nil
	}
	return tree.Node
}

// respell returns a token as expr must see it.
func (c *compiler) respell(token string) string {
	if token == "//" || token == "/*" {
		c.fail("%s is no operator; divide with /, or write floor(a / b)", token)
	}
	if _, ok := c.positions[token]; ok && slices.Contains(keywords, token) {
		// An alias of the same length keeps the positions in messages right.
		c.aliases["$"+token[1:]] = token
		return "$" + token[1:]
	}
	return token
}

// place names a part of the formula by its first word or its operator. Its whole
// text could be vast: a chain such as a < b < c has b in the tree twice.
func (c *compiler) place(node ast.Node) string {
	text, at := []rune(c.text), node.Location()
	from := min(at.From, len(text))
	return fmt.Sprintf("%q at character %d", shorten(string(text[from:min(max(at.To, from), len(text))])), from+1)
}

// explain puts a syntax error in the user's terms.
func explain(text []rune, err *file.Error) string {
	if strings.Contains(err.Message, "EOF") || err.From >= len(text) {
		return "it ends too early; is a bracket or a term missing?"
	}
	if !strings.HasPrefix(err.Message, "unexpected token") {
		return fmt.Sprintf("%s at character %d", err.Message, err.From+1)
	}
	token := string(text[err.From:min(max(err.To, err.From), len(text))])
	hint := ""
	switch {
	case token == "=":
		hint = "; compare with ==, <= or >="
	case token == ",":
		hint = "; write decimals with a point"
	case token == "(" || strings.Contains(err.Message, "Identifier") || strings.Contains(err.Message, "Number"):
		hint = "; is an operator such as * missing?"
	}
	return fmt.Sprintf("unexpected %q at character %d%s", token, err.From+1, hint)
}
