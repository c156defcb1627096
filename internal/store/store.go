// Package store keeps a study's runs in one SQLite file. One driver writes it,
// and any number of other processes may read it meanwhile.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

// applicationID marks the file as a store: "Sond" in ASCII.
const applicationID = 0x536f6e64

// migrations[v] takes a store from format v to v+1. Never edit one: add another.
var migrations = []string{`
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
-- An edition is the study's definition at some time. It names the values of its runs.
CREATE TABLE editions (id INTEGER PRIMARY KEY, definition TEXT NOT NULL) STRICT;
CREATE TABLE runs (
	id      INTEGER PRIMARY KEY,
	edition INTEGER NOT NULL REFERENCES editions,
	status  TEXT NOT NULL,
	origin  TEXT NOT NULL,
	seed    INTEGER NOT NULL,
	attempt INTEGER NOT NULL, -- the latest, from 1; 0 for a run that has no job
	inputs  BLOB NOT NULL,    -- little-endian float64s
	outputs BLOB NOT NULL,
	reason  TEXT NOT NULL
) STRICT;
-- Attempts that were given up for another.
CREATE TABLE attempts (
	run     INTEGER NOT NULL REFERENCES runs,
	attempt INTEGER NOT NULL,
	reason  TEXT NOT NULL,
	ended   TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
	PRIMARY KEY (run, attempt)
) STRICT;`,
}

// Store is an open store.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens the store at path for writing. The first commit creates or upgrades it. The caller keeps other writers out.
func Open(path string) (*Store, error) { return connect(path, "rwc") }

func upgrade(tx *sql.Tx) error {
	format, err := readFormat(tx)
	if err != nil || format == len(migrations) {
		return err
	}
	_, err = tx.Exec(strings.Join(migrations[format:], "\n") +
		fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, len(migrations)))
	return err
}

// Read returns the contents of the store at path, which are empty if there is none.
func Read(ctx context.Context, path string) (*Contents, error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return &Contents{}, nil
	}
	// Rolling back a killed driver's half-made commit takes write access.
	// SQLite opens a protected file for reading only.
	s, err := connect(path, "rw")
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Contents(ctx)
}

func connect(path, mode string) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A rollback journal, since write-ahead logs fail on network file systems.
	// Truncating it is durable with one sync, where deleting it is not.
	options := url.Values{"mode": {mode}, "_pragma": {"busy_timeout(60000)", "journal_mode(truncate)", "synchronous(full)"}}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &Store{db, path}, nil
}

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) transact(ctx context.Context, body func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err == nil {
		if err = body(tx); err == nil {
			err = tx.Commit()
		} else {
			_ = tx.Rollback() // The body's error says more.
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

// readFormat returns 0 for an empty file.
func readFormat(tx *sql.Tx) (int, error) {
	var id, format, tables int
	err := tx.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &format, &tables)
	switch {
	case err != nil || tables == 0:
		return 0, err
	case id != applicationID || format < 1:
		return 0, errors.New("it is not a Sonde store")
	case format > len(migrations):
		return 0, fmt.Errorf("a later Sonde wrote it in format %d, and this one reads up to format %d", format, len(migrations))
	}
	return format, nil
}
