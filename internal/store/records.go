package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unique"

	"example.com/sonde/study"
)

// Record is a stored run. Its inputs and outputs are in the order that its edition gives.
type Record struct {
	study.Run
	Edition int
	// Attempt counts the run's jobs from 1. It is 0 for a run that needs no job.
	Attempt int
}

// Attempt is a job that was given up for another.
type Attempt struct {
	Run, Number int
	Reason      string
	// Ended is set by the store, in UTC.
	Ended string
}

// Contents is a store at one instant.
type Contents struct {
	Settings map[string]string
	// Editions are definitions of the study, which mean nothing to the store, by their number.
	Editions map[int]string
	// Records are in the order of their IDs.
	Records []Record
	// Abandoned are in the order of their runs, and then of their numbers.
	Abandoned []Attempt
}

// Change is a set of writes that succeed or fail together.
type Change struct {
	// Contents replace any with the same key, in order.
	Contents
	// Withdrawn lists runs to forget.
	Withdrawn []int
}

// Empty reports that there is nothing to write.
func (c *Change) Empty() bool {
	return len(c.Settings)+len(c.Editions)+len(c.Records)+len(c.Abandoned)+len(c.Withdrawn) == 0
}

// Commit makes the whole change durable or, if ctx ends first, none of it.
func (s *Store) Commit(ctx context.Context, change Change) error {
	return s.transact(ctx, func(tx *sql.Tx) (err error) {
		exec := func(query string, args ...any) {
			if err == nil {
				_, err = tx.Exec(query, args...)
			}
		}
		for _, id := range change.Withdrawn {
			exec(`DELETE FROM runs WHERE id = ?`, id)
			exec(`DELETE FROM attempts WHERE run = ?`, id)
		}
		for name, value := range change.Settings {
			exec(`REPLACE INTO settings VALUES (?, ?)`, name, value)
		}
		for id, definition := range change.Editions {
			exec(`REPLACE INTO editions VALUES (?, ?)`, id, definition)
		}
		for _, a := range change.Abandoned {
			exec(`REPLACE INTO attempts (run, attempt, reason) VALUES (?, ?, ?)`, a.Run, a.Number, a.Reason)
		}
		if err != nil {
			return err
		}
		return putRecords(tx, change.Records)
	})
}

func putRecords(tx *sql.Tx, records []Record) error {
	const rowsAtOnce, row = 16, ",(?,?,?,?,?,?,?,?,?)"
	var (
		insert *sql.Stmt
		rows   int
		args   []any
		err    error
	)
	for chunk := range slices.Chunk(records, rowsAtOnce) {
		if len(chunk) != rows {
			rows = len(chunk)
			insert, err = tx.Prepare(`REPLACE INTO runs (id, edition, status, origin, seed, attempt, inputs, outputs, reason) VALUES ` + strings.Repeat(row, rows)[1:])
			if err != nil {
				return err
			}
		}
		args = args[:0]
		for _, r := range chunk {
			args = append(args, int64(r.ID), int64(r.Edition), string(r.Status), string(r.Origin), int64(r.Seed), int64(r.Attempt), pack(r.Inputs), pack(r.Outputs), r.Reason)
		}
		if _, err := insert.Exec(args...); err != nil {
			return err
		}
	}
	return nil
}

// Contents reads the whole store.
func (s *Store) Contents(ctx context.Context) (*Contents, error) {
	c := &Contents{}
	return c, s.transact(ctx, func(tx *sql.Tx) error {
		format, err := readFormat(tx)
		if err != nil || format == 0 {
			return err
		}
		if c.Settings, err = readMap[string](tx, `SELECT name, value FROM settings`); err != nil {
			return err
		}
		if c.Editions, err = readMap[int](tx, `SELECT id, definition FROM editions`); err != nil {
			return err
		}
		var a Attempt
		if err = eachRow(tx, `SELECT run, attempt, reason, ended FROM attempts ORDER BY run, attempt`,
			[]any{&a.Run, &a.Number, &a.Reason, &a.Ended}, func() { c.Abandoned = append(c.Abandoned, a) }); err != nil {
			return err
		}
		c.Records, err = readRecords(tx)
		return err
	})
}

func readMap[K comparable](tx *sql.Tx, query string) (map[K]string, error) {
	entries := map[K]string{}
	var (
		key   K
		value string
	)
	return entries, eachRow(tx, query, []any{&key, &value}, func() { entries[key] = value })
}

func readRecords(tx *sql.Tx) ([]Record, error) {
	var count int
	if err := tx.QueryRow(`SELECT count(*) FROM runs`).Scan(&count); err != nil {
		return nil, err
	}
	var (
		records                    = make([]Record, 0, count)
		id, edition, seed, attempt int64
		status, origin, reason     string
		inputs, outputs            sql.RawBytes
	)
	err := eachRow(tx, `SELECT id, edition, status, origin, seed, attempt, inputs, outputs, reason FROM runs ORDER BY id`,
		[]any{&id, &edition, &status, &origin, &seed, &attempt, &inputs, &outputs, &reason}, func() {
			records = append(records, Record{study.Run{
				ID: int(id), Status: study.Status(unique.Make(status).Value()), Origin: study.Origin(unique.Make(origin).Value()),
				Inputs: unpack(inputs), Outputs: unpack(outputs), Seed: uint64(seed), Reason: reason,
			}, int(edition), int(attempt)})
		})
	return records, err
}

func eachRow(tx *sql.Tx, query string, into []any, visit func()) error {
	rows, err := tx.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

func pack(values []float64) []byte {
	blob := make([]byte, 0, 8*len(values))
	for _, value := range values {
		blob = binary.LittleEndian.AppendUint64(blob, math.Float64bits(value))
	}
	return blob
}

func unpack(blob []byte) []float64 {
	if len(blob) == 0 {
		return nil
	}
	values := make([]float64, len(blob)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(blob[8*i:]))
	}
	return values
}
