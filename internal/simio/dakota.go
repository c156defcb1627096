package simio

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"example.com/sonde/internal/table"
)

// DakotaParameters describes the file that Dakota gives an analysis driver.
type DakotaParameters struct {
	// Aprepro chooses the format { tag = value }.
	Aprepro   bool
	Variables []DakotaVariable
	Functions []string
	// Components are texts for Driver.
	Components []string
	Driver     string
}

// DakotaVariable is a variable with its kind.
type DakotaVariable struct {
	Variable
	// Whole variables are written as integers. Only Continuous ones are listed as derivative variables.
	Whole, Continuous bool
}

// Template returns the file's text, with placeholders for the variables and the run.
func (p DakotaParameters) Template() string {
	var b strings.Builder
	width, realFormat, quote := 43, "%43.15e", ""
	if p.Aprepro {
		// The format has no width, which an exponent of three digits would pass.
		width, realFormat, quote = 22, "% .15e", strings.Repeat(" ", 21)+`"`
	}
	line := func(value, tag, apreproTag string) {
		if p.Aprepro {
			fmt.Fprintf(&b, "%20s{ %-15s = %s }\n", "", apreproTag, value)
		} else {
			fmt.Fprintf(&b, "%s %s\n", value, tag)
		}
	}
	count := func(n int, tag, apreproTag string) { line(fmt.Sprintf("%*d", width, n), tag, apreproTag) }
	literal := strings.NewReplacer("{{", literalBraces).Replace

	count(len(p.Variables), "variables", "DAKOTA_VARS")
	var derivatives []int
	for i, v := range p.Variables {
		value := "{{" + v.Name + ":" + realFormat + "}}"
		switch {
		case v.Labels != nil && p.Aprepro:
			value = quote + "{{" + v.Name + `}}"`
		case slices.ContainsFunc(v.Labels, func(label string) bool { return len(label) > width }):
			value = "{{" + v.Name + "}}"
		case v.Labels != nil:
			value = fmt.Sprintf("{{%s:%%%ds}}", v.Name, width)
		case v.Whole:
			value = fmt.Sprintf("{{%s:%%%dd}}", v.Name, width)
		case v.Continuous:
			derivatives = append(derivatives, i)
		}
		line(value, v.Name, v.Name)
	}
	count(len(p.Functions), "functions", "DAKOTA_FNS")
	for i, name := range p.Functions {
		tag := fmt.Sprintf("ASV_%d:%s", i+1, name)
		count(1, tag, tag)
	}
	count(len(derivatives), "derivative_variables", "DAKOTA_DER_VARS")
	for i, position := range derivatives {
		tag := fmt.Sprintf("DVV_%d:%s", i+1, p.Variables[position].Name)
		count(position+1, tag, tag)
	}
	count(len(p.Components), "analysis_components", "DAKOTA_AN_COMPS")
	for i, text := range p.Components {
		tag, value := literal(fmt.Sprintf("AC_%d:%s", i+1, p.Driver)), fmt.Sprintf("%*s", width, text)
		if p.Aprepro {
			value = quote + text + `"`
		}
		line(literal(value), tag, tag)
	}
	line(fmt.Sprintf("{{run:%%%dd}}", width), "eval_id", "DAKOTA_EVAL_ID")
	count(0, "metadata", "DAKOTA_METADATA")
	return b.String()
}

// DakotaResult finds one of the Functions in a driver's results file: by its label if
// the file labels every one of them, and else by its position.
type DakotaResult struct {
	Functions []string
	Index     int
}

func (d DakotaResult) find(folder *Folder, t *tally) error {
	file := t.File
	values, err := parsed(folder, file, func(text []byte) ([]string, error) {
		values, labels, err := parseDakotaResults(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if len(values) != len(d.Functions) {
			return nil, fmt.Errorf("%s has %d values where %d are needed, for %.200s", file, len(values), len(d.Functions), strings.Join(d.Functions, ", "))
		}
		if slices.Equal(labels, d.Functions) || !slices.Equal(slices.Sorted(slices.Values(labels)), slices.Sorted(slices.Values(d.Functions))) {
			return values, nil
		}
		ordered := make([]string, len(values))
		for i, name := range d.Functions {
			ordered[i] = values[slices.Index(labels, name)]
		}
		return ordered, nil
	})
	if err == nil {
		t.add(parseNumber(values[d.Index]))
	}
	return err
}

// parseDakotaResults returns each value with its label, which may be empty. It passes over gradients and Hessians.
func parseDakotaResults(text []byte) (values, labels []string, err error) {
	text = bytes.TrimSpace(text)
	if len(text) >= 4 && strings.EqualFold(string(text[:4]), "fail") {
		return nil, nil, fmt.Errorf("the driver reports %s", Excerpt(text))
	}
	for field := range bytes.FieldsSeq(text) {
		if field[0] == '[' || len(values) > maxMatches {
			break
		}
		token := string(field[:min(len(field), 1000)])
		_, number := table.ParseNumber(token)
		word := strings.ToLower(strings.TrimLeft(token, "+-"))
		switch last := len(values) - 1; {
		case number || slices.Contains([]string{"nan", "inf", "infinity"}, word) || strings.ContainsAny(token[:1], "0123456789+-.*"):
			values, labels = append(values, token), append(labels, "")
		case last < 0 || labels[last] != "":
			return nil, nil, fmt.Errorf("%s stands where a number should", Excerpt(token))
		default:
			labels[last] = token
		}
	}
	return values, labels, nil
}
