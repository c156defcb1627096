package studyfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

type importKeys struct {
	File    string `key:"file,required" doc:"a table of earlier runs"`
	Missing string `key:"missing" oneof:"skip failed" doc:"what a row that lacks a number is; it is refused unless set"`
	tableKeys
}

// tableKeys settle what a table leaves open.
type tableKeys struct {
	Separator  string `key:"separator" oneof:", ; | tab space" doc:"what stands between cells, found from the table unless set"`
	Decimal    string `key:"decimal" oneof:". ," doc:"the decimal mark, found from the table unless set"`
	HeaderLine int    `key:"header_line" doc:"the line that names the columns, found from the table unless set"`
	Sheet      string `key:"sheet" doc:"the sheet of a workbook"`
}

func (k tableKeys) options() table.Options {
	return table.Options{Separator: k.Separator, Decimal: k.Decimal, HeaderLine: k.HeaderLine, Sheet: k.Sheet}
}

// openTable opens a table that the study file names, once it has counted its rows: they may be too many to hold.
func (s *Study) openTable(path string, keys tableKeys, limit int) (_ *table.Reader, rows int, err error) {
	file, err := s.locate(path)
	if err != nil {
		return nil, 0, err
	}
	reader, err := table.Open(s.shown(file.Source), keys.options())
	if err != nil {
		return nil, 0, err
	}
	defer reader.Close()
	tooMany := fmt.Errorf("%s has more than the limit of %d rows", reader.Name, limit)
	// Any other fault is met again as the rows are read.
	err = reader.Each(context.Background(), table.Selection{KeepMissing: true}, func(block *table.Block) error {
		if rows += block.Len(); reader.Exceeds(rows, limit) {
			return tooMany
		}
		return nil
	})
	if errors.Is(err, tooMany) {
		return nil, 0, err
	}
	reader, err = table.Open(reader.Name, keys.options())
	return reader, rows, err
}

func (s *Study) readImport(n node) error {
	var keys importKeys
	if n.value == nil {
		return nil
	} else if path, ok := n.value.(string); ok {
		keys.File = path
	} else if err := n.decode(&keys); err != nil {
		return err
	}
	reader, count, err := s.openTable(keys.File, keys.tableKeys, min(maxRows, maxValues/s.Width()))
	if err != nil {
		return n.blame(err)
	}
	defer reader.Close()
	rows, err := s.NewRows(reader, false)
	if err == nil {
		err = rows.NeedInputs()
	}
	if err != nil {
		return n.blame(err)
	}
	s.Imported = make([]study.Run, 0, count)
	skipped, err := s.importRows(rows, keys)
	if skipped > 0 {
		s.Warnings = append(s.Warnings, n.errorf("rows left out for lack of a number: %d", skipped).Error())
	}
	if names := rows.Ignored(); len(names) > 0 {
		s.Warnings = append(s.Warnings, n.errorf("the study computes %s, so the table's values are not read", strings.Join(names, ", ")).Error())
	}
	if err == nil && len(s.Imported) == 0 {
		err = fmt.Errorf("%s has no finished runs", rows.Name)
	}
	return n.blame(err)
}

func (s *Study) importRows(rows *Rows, keys importKeys) (skipped int, err error) {
	var firstGap Row
	err = rows.Each(context.Background(), func(row Row) error {
		placed, err := s.completeInputs(rows, &row)
		switch {
		case err != nil:
			return err
		case !placed || row.Gap >= 0 && keys.Missing != "failed":
			if skipped++; skipped == 1 {
				firstGap = row
			}
			return nil
		case row.Gap >= 0 && row.Status == study.Pending:
			row.Status, row.Reason = study.Failed, "it has no output "+rows.Names[row.Gap]
		case row.Status == study.Pending:
			return nil
		case row.Status == study.Done:
			if err := s.Compute(row.Inputs, row.Outputs); err != nil {
				row.Status, row.Outputs, row.Reason = study.Failed, nil, err.Error()
			}
		}
		row.Origin = study.Imported
		s.Imported = append(s.Imported, row.Run)
		return nil
	})
	if err == nil && skipped > 0 && keys.Missing == "" {
		return 0, rows.ErrorAt(firstGap.Line, firstGap.Gap, fmt.Sprintf(
			`the cell has no number (rows that lack one: %d); import = { file = %q, missing = "skip" } leaves such rows out, and missing = "failed" takes them as failed runs`,
			skipped, keys.File))
	}
	return skipped, err
}

// completeInputs fills in the constant and computed inputs. If the row lacks one that varies, that is its Gap.
func (s *Study) completeInputs(rows *Rows, row *Row) (placed bool, err error) {
	for i := range s.Inputs {
		switch input, value := &s.Inputs[i], row.Inputs[i]; {
		case input.Axis >= 0 && math.IsNaN(value):
			row.Gap = rows.InputColumn(i)
			return false, nil
		case input.Constant() && math.Abs(value-input.constant) > 1e-3*math.Abs(input.constant)*float64(1-min(1, len(input.Labels))):
			return false, rows.ErrorAt(row.Line, rows.InputColumn(i), fmt.Sprintf(
				"the run has %s, but the study holds this input at %s; give it a range, or leave the row out", input.Text(value), input.Text(input.constant)))
		case input.Axis < 0:
			row.Inputs[i] = math.NaN()
		}
	}
	s.Refresh(row.Inputs)
	return true, nil
}
