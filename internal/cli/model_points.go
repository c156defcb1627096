package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/table"
	"example.com/sonde/kriging"
	"example.com/sonde/surrogate"
)

// A pointReader reads a model's inputs from columns of a table.
type pointReader struct {
	reader  *table.Reader
	inputs  []surrogate.Input
	columns []int
	// learn adds new labels to the inputs, in place of refusing them.
	learn, skipMissing bool
}

// matchColumns finds named columns. A table with no header must have just those, in their order.
func matchColumns(reader *table.Reader, names []string) ([]int, error) {
	if !reader.Named {
		if len(reader.Names) == len(names) {
			return reader.Columns(reader.Names)
		}
		if columns, err := reader.Columns(names); err == nil && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(reader.Names, name) }) {
			return columns, nil
		}
		return nil, fmt.Errorf("%s has %d columns and no header; it needs a header, or just the columns %s", reader.Name, len(reader.Names), strings.Join(names, ", "))
	}
	return reader.Columns(names)
}

// each calls use with the points of each block, and the rows that they are in.
// The block starts with the columns of others.
func (p *pointReader) each(ctx context.Context, others table.Selection, use func(block *table.Block, rows []int, points [][]float64) error) error {
	selection, places := table.Selection{Numbers: slices.Clone(others.Numbers), Texts: slices.Clone(others.Texts)}, make([]int, len(p.inputs))
	for k, column := range p.columns {
		list := &selection.Numbers
		if p.inputs[k].Labels != nil {
			list = &selection.Texts
		}
		places[k], *list = len(*list), append(*list, column)
	}
	skipped := 0
	err := p.reader.Each(ctx, selection, func(block *table.Block) error {
		points, rows := num.Rows(make([]float64, block.Len()*len(p.inputs)), len(p.inputs)), make([]int, 0, block.Len())
		for row := range block.Len() {
			complete, err := p.read(points[len(rows)], block, places, row)
			if err != nil {
				return err
			}
			if complete {
				rows = append(rows, row)
			}
		}
		skipped += block.Len() - len(rows)
		return use(block, rows, points[:len(rows)])
	})
	p.reader.Skipped += skipped
	return err
}

// read writes a row's point, and reports whether it lacks no label.
func (p *pointReader) read(point []float64, block *table.Block, places []int, row int) (complete bool, err error) {
	for k := range p.inputs {
		input := &p.inputs[k]
		if input.Labels == nil {
			point[k] = block.Numbers[places[k]][row]
			err = input.Check(point[k])
		} else if label := strings.TrimSpace(block.Texts[places[k]][row]); label != "" {
			point[k], err = p.label(input, label)
		} else if err = fmt.Errorf("%s is empty; --skip-missing leaves such rows out", input.Name); p.skipMissing {
			return false, nil
		}
		if err != nil {
			return false, p.reader.ErrorAt(block.Line(row), p.columns[k], err.Error())
		}
	}
	return true, nil
}

func (p *pointReader) label(input *surrogate.Input, label string) (float64, error) {
	label = norm.NFC.String(label)
	// Letter case tells only short labels apart, such as Co and CO.
	same := func(known string) bool { return known == label || len(label) > 2 && strings.EqualFold(known, label) }
	if p.learn && !slices.ContainsFunc(input.Labels, same) {
		if len(input.Labels) == kriging.MaxInputs {
			return 0, fmt.Errorf("a listed input takes at most %d labels; --inputs names the columns that are inputs", kriging.MaxInputs)
		}
		input.Labels = append(input.Labels, strings.Clone(label))
	}
	return input.Label(label)
}
