package simio

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is how the shell treats the text around a placeholder, given as the
// way to expand a variable there into exactly its text.
type quoting string

const (
	bare         quoting = `"${%s}"`
	doubleQuoted quoting = `${%s}`
	singleQuoted quoting = `'"${%s}"'`
	// verbatim is a here-document in which the shell expands nothing.
	verbatim quoting = ""
)

// Command is a shell line with placeholders.
type Command struct {
	template *Template
	quotings []quoting
	// Words are the words of the line that may name a file that it reads. {{study_dir}} is "." there.
	Words []string
}

// StudyDir is the variable that holds the folder of the study file.
const StudyDir = "study_dir"

// ParseCommand finds the placeholders of a shell line, and how each is quoted.
func ParseCommand(line string, variables []Variable) (*Command, error) {
	template, err := ParseTemplate(line, variables)
	if err != nil {
		return nil, err
	}
	c := &Command{template: template, quotings: make([]quoting, len(template.fields))}
	// The shell's parser sees one character in place of each placeholder.
	offsets, length := make([]uint, len(template.fields)), 0
	text := template.join(func(i int, f field) string {
		length += len(template.literals[i]) + 1
		offsets[i], c.quotings[i] = uint(length-1), bare
		if f.Name == StudyDir {
			return "."
		}
		return "0"
	})
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if problem, ok := errors.AsType[syntax.ParseError](err); ok {
		err = errors.New(problem.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("the shell cannot read it: %w", err)
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("it is empty")
	}

	// Outer nodes come first, so the innermost quoting is the one that stays.
	mark := func(node syntax.Node, q quoting) {
		for i, offset := range offsets {
			if node.Pos().Offset() <= offset && offset < node.End().Offset() {
				c.quotings[i] = q
			}
		}
	}
	written := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.SglQuoted:
			mark(node, singleQuoted)
		case *syntax.DblQuoted, *syntax.ArithmExp:
			mark(node, doubleQuoted)
		case *syntax.CmdSubst:
			mark(node, bare)
		case *syntax.Redirect:
			written[node.Word] = node.Op != syntax.RdrIn
			if node.Hdoc != nil {
				mark(node.Hdoc, hereQuoting(node.Word))
			}
		case *syntax.Word:
			if !written[node] {
				c.Words = append(c.Words, plainText(node.Parts))
			}
		}
		return true
	})
	return c, nil
}

func hereQuoting(delimiter *syntax.Word) quoting {
	if text := delimiter.Lit(); text == "" || strings.Contains(text, `\`) {
		return verbatim
	}
	return doubleQuoted
}

// plainText is a word without its quotes and expansions.
func plainText(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(plainText(part.Parts))
		}
	}
	return b.String()
}

// Render returns the shell line and the environment that it needs. A value that
// could mean anything to the shell travels in a variable, never in the line.
func (c *Command) Render(values []float64, prefix string) (line string, env []string) {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/"
	line = c.template.join(func(i int, f field) string {
		text := f.text(values[f.index])
		if c.quotings[i] == verbatim || text != "" && strings.Trim(text, harmless) == "" {
			return text
		}
		name := fmt.Sprintf("%s_%d", prefix, i+1)
		env = append(env, name+"="+text)
		return fmt.Sprintf(string(c.quotings[i]), name)
	})
	return line, env
}

// Names reports whether the line has a placeholder for the variable.
func (c *Command) Names(variable string) bool {
	return slices.ContainsFunc(c.template.fields, func(f field) bool { return f.Name == variable })
}
