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
	// MaxDepth is the most operations that can wait on one another, as in a sum of that many terms.
	MaxDepth = 2000
)

// Parse reads a formula in the given variables. Their names win over those of
// constants and keywords. A name that is no plain word is written in quotes.
func Parse(text string, variables []Variable) (*Formula, error) {
	return build(text, variables, (*compiler).value)
}

// ParseCondition is Parse for a formula that must be true or false.
func ParseCondition(text string, variables []Variable) (*Formula, error) {
	return build(text, variables, (*compiler).condition)
}

// ParseInequality reads a constraint such as "stress <= 4e4" and returns its
// margin, here 4e4 - stress, which is at least 0 exactly where it holds. The
// margin of "a and b" is the smaller of the two, and of "a or b" the larger.
func ParseInequality(text string, variables []Variable) (*Formula, error) {
	return build(text, variables, (*compiler).constraint)
}

func build(text string, variables []Variable, compile func(*compiler, ast.Node) term) (*Formula, error) {
	c := newCompiler(text, variables)
	if root := c.syntax(); c.err == nil {
		result := compile(c, root)
		c.result, c.Formula.condition = result.step, result.condition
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
	source := tokens().ReplaceAllStringFunc(c.text, func(token string) string {
		if token == "//" || token == "/*" {
			c.fail("%s is no operator; divide with /, or write floor(a / b)", token)
		}
		if position, ok := c.positions[token]; ok && slices.Contains(keywords, token) {
			// An alias of the same length keeps the positions in messages right.
			token = "$" + token[1:]
			c.positions[token] = position
		}
		return token
	})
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
