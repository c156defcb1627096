package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"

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
	return s.transact(ctx, func(tx *sql.Tx) error {
		err := upgrade(tx)
		exec := func(query string, args ...any) {
			if err == nil {
				_, err = tx.Exec(query, args...)
			}
		}
		if len(change.Withdrawn) > 0 {
			ids, _ := json.Marshal(change.Withdrawn) // Every integer has a JSON form.
			exec(`DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))`, string(ids))
			exec(`DELETE FROM attempts WHERE run IN (SELECT value FROM json_each(?))`, string(ids))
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

// putRecords writes each stretch of like records with one statement, since binding a value costs more than storing it.
func putRecords(tx *sql.Tx, records []Record) error {
	const mostBytes = 1 << 20
	insert, err := tx.Prepare(`REPLACE INTO runs (id, edition, status, origin, seed, attempt, inputs, outputs, reason)
		SELECT ?1 + key, ?2, ?3, ?4, value, ?5, substr(?6, 1 + key * ?7, ?7), substr(?8, 1 + key * ?9, ?9), ?10 FROM json_each(?11)`)
	var seeds, inputs, outputs []byte
	for len(records) > 0 && err == nil {
		first, n := &records[0], 0
		seeds, inputs, outputs = append(seeds[:0], '['), inputs[:0], outputs[:0]
		for ; n < len(records) && len(inputs)+len(outputs) < mostBytes && records[n].follows(first, n); n++ {
			seeds = append(strconv.AppendInt(seeds, int64(records[n].Seed), 10), ',')
			inputs, outputs = pack(inputs, records[n].Inputs), pack(outputs, records[n].Outputs)
		}
		seeds[len(seeds)-1], records = ']', records[n:]
		// A part of an empty blob would be NULL, so each gets a byte more.
		_, err = insert.Exec(first.ID, first.Edition, string(first.Status), string(first.Origin), first.Attempt,
			append(inputs, 0), 8*len(first.Inputs), append(outputs, 0), 8*len(first.Outputs), first.Reason, string(seeds))
	}
	return err
}

// follows reports whether a record comes n after another, and differs only in its seed and its values.
func (r *Record) follows(first *Record, n int) bool {
	return r.ID == first.ID+n && r.Edition == first.Edition && r.Status == first.Status && r.Origin == first.Origin &&
		r.Attempt == first.Attempt && r.Reason == first.Reason && len(r.Inputs) == len(first.Inputs) && len(r.Outputs) == len(first.Outputs)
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
		last                       Record
		values                     []float64
	)
	// The values of many records share one allocation.
	unpack := func(blob []byte) []float64 {
		n := len(blob) / 8
		if n == 0 {
			return nil
		} else if len(values) < n {
			values = make([]float64, max(n, 8192))
		}
		part := values[:n:n]
		for i := range part {
			part[i] = math.Float64frombits(binary.LittleEndian.Uint64(blob[8*i:]))
		}
		values = values[n:]
		return part
	}
	err := eachRow(tx, `SELECT id, edition, status, origin, seed, attempt, inputs, outputs, reason FROM runs ORDER BY id`,
		[]any{&id, &edition, &status, &origin, &seed, &attempt, &inputs, &outputs, &reason}, func() {
			if status != string(last.Status) || origin != string(last.Origin) {
				last.Status, last.Origin = study.Status(status), study.Origin(origin)
			}
			records = append(records, Record{study.Run{
				ID: int(id), Status: last.Status, Origin: last.Origin, Inputs: unpack(inputs), Outputs: unpack(outputs), Seed: uint64(seed), Reason: reason,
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

func pack(blob []byte, values []float64) []byte {
	for _, value := range values {
		blob = binary.LittleEndian.AppendUint64(blob, math.Float64bits(value))
	}
	return blob
}
