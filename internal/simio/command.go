package simio

import (
	"bytes"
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

// maxCommandBytes keeps a line within what Linux takes as one argument.
const maxCommandBytes = 100_000

// ParseCommand finds the placeholders of a shell line, and how each is quoted.
func ParseCommand(line string, variables []Variable) (*Command, error) {
	if len(line) > maxCommandBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d characters; put it in a template, and run that", maxCommandBytes)
	}
	template, err := ParseTemplate([]byte(line), variables)
	if err != nil {
		return nil, err
	}
	c := &Command{template: template, quotings: make([]quoting, len(template.fields))}
	// The shell's parser sees one character in place of each placeholder.
	var text bytes.Buffer
	offsets := make([]uint, len(template.fields))
	template.join(&text, func(i int) string {
		offsets[i], c.quotings[i] = uint(text.Len()), bare
		switch f := template.fields[i]; {
		case f == nil:
			return "{{"
		case f.Name == StudyDir:
			return "."
		}
		return "0"
	})
	file, err := syntax.NewParser().Parse(&text, "")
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
		first, _ := slices.BinarySearch(offsets, node.Pos().Offset())
		for i, end := first, node.End().Offset(); i < len(offsets) && offsets[i] < end; i++ {
			c.quotings[i] = q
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

// render returns the shell line and the environment that it needs. A value that
// could mean anything to the shell travels in a variable, never in the line.
func (c *Command) render(values []float64, prefix string) (line string, env []string) {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/"
	var b strings.Builder
	c.template.join(&b, func(i int) string {
		text := c.template.fill(i, values)
		if c.template.fields[i] == nil || c.quotings[i] == verbatim || text != "" && strings.Trim(text, harmless) == "" {
			return text
		}
		name := fmt.Sprintf("%s_%d", prefix, i+1)
		env = append(env, name+"="+text)
		return fmt.Sprintf(string(c.quotings[i]), name)
	})
	return b.String(), env
}

// Names reports whether the line has a placeholder for the variable.
func (c *Command) Names(variable string) bool {
	return slices.ContainsFunc(c.template.fields, func(f *field) bool { return f != nil && f.Name == variable })
}
