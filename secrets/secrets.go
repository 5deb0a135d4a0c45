// Package secrets keeps passwords and keys in the system's keyring, or where no
// keyring answers, in a file that only the user can read.
//
// The file always records where each secret went. So one that was saved from a
// desktop and is out of a service's reach is reported as that, and not as missing.
package secrets

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"correo/secrets/atomicfile"
)

// Place is where secrets are kept.
type Place string

// The places. Automatic is the keyring if one answers, and otherwise the file.
const (
	Automatic Place = ""
	Keyring   Place = "keyring"
	File      Place = "file"
)

// ErrMissing is returned for a name under which nothing was saved.
var ErrMissing = errors.New("no such secret")

// remedyError is a failure to read a secret, with the operator's next step.
type remedyError struct {
	cause error
	step  string
}

func (e *remedyError) Error() string  { return e.cause.Error() + "; " + e.step }
func (e *remedyError) Unwrap() error  { return e.cause }
func (e *remedyError) Remedy() string { return e.step }

// Choice returns the place that CORREO_SECRETS asks for.
func Choice() (Place, error) {
	switch place := Place(os.Getenv("CORREO_SECRETS")); place {
	case Automatic, Keyring, File:
		return place, nil
	default:
		return "", fmt.Errorf("CORREO_SECRETS is %q; set it to keyring or file, or unset it", place)
	}
}

// Store is one home's secrets. It holds none in memory: each is read when asked for.
type Store struct {
	path   string
	choice Place
	mu     sync.Mutex // one change of the file at a time
}

// record is one secret in the file: its value, or its account in the keyring.
type record struct {
	Value   string `json:"value,omitempty"`
	Keyring string `json:"keyring,omitempty"`
}

// Open returns the store whose file is at path. New secrets go to choice.
func Open(path string, choice Place) *Store { return &Store{path: path, choice: choice} }

// Path is the store's file.
func (s *Store) Path() string { return s.path }

// Get returns a secret, or an error that wraps [ErrMissing].
func (s *Store) Get(name string) (string, error) {
	records, err := s.load()
	if err != nil {
		return "", err
	}
	r, ok := records[name]
	if !ok {
		return "", fmt.Errorf("%w: %s", ErrMissing, name)
	}
	if r.Keyring == "" {
		return r.Value, nil
	}
	value, err := keyringGet(r.Keyring)
	if err != nil {
		return "", &remedyError{
			fmt.Errorf("%s was saved in the keyring, which is locked or out of reach here (%w)", name, err),
			"unlock it, or run `correo secret move-to-file` from the desktop, or save it again with CORREO_SECRETS=file",
		}
	}
	return value, nil
}

// Where returns the place of a saved secret, without asking the keyring.
func (s *Store) Where(name string) (Place, bool) {
	records, _ := s.load() // Get reports an unreadable file
	r, ok := records[name]
	if r.Keyring != "" {
		return Keyring, ok
	}
	return File, ok
}

// Set saves a secret and returns where it went. One that is in the file stays
// there unless the keyring was asked for, since a service may depend on that.
func (s *Store) Set(name, value string) (Place, error) { return s.Replace(nil, Secret{name, value}) }

// Secret is a name and its value.
type Secret struct{ Name, Value string }

// Replace forgets some secrets and saves others, all or none, and returns where the last went.
func (s *Store) Replace(forget []string, save ...Secret) (place Place, err error) {
	err = s.change(func(records map[string]record) (err error) {
		for _, name := range forget {
			delete(records, name)
		}
		for _, secret := range save {
			if place, err = s.put(records, secret); err != nil {
				return err
			}
		}
		return nil
	})
	return place, err
}

func (s *Store) put(records map[string]record, secret Secret) (Place, error) {
	old, known := records[secret.Name]
	records[secret.Name] = record{Value: secret.Value}
	if s.choice == File || s.choice == Automatic && known && old.Keyring == "" {
		return File, nil
	}
	// A fresh account keeps homes apart, and the old value whole until the file has moved on.
	account := secret.Name + " " + rand.Text()[:8]
	switch err := keyringSet(account, secret.Value); {
	case err == nil:
		records[secret.Name] = record{Keyring: account}
		return Keyring, nil
	case s.choice == Keyring:
		return "", fmt.Errorf("save %s in the keyring: %w; unlock it, or set CORREO_SECRETS=file", secret.Name, err)
	}
	return File, nil
}

// Delete forgets secrets. A name that is not there is no error.
func (s *Store) Delete(names ...string) error {
	_, err := s.Replace(names)
	return err
}

// MoveToFile takes every secret out of the keyring and returns how many there were.
func (s *Store) MoveToFile() (moved int, err error) {
	err = s.change(func(records map[string]record) (err error) {
		moved, err = fetchAll(records)
		return err
	})
	return moved, err
}

// CopyTo writes every secret, wherever it is kept, to a store's file at path.
func (s *Store) CopyTo(path string) error {
	records, err := s.load()
	if err == nil {
		_, err = fetchAll(records)
	}
	if err != nil {
		return err
	}
	return write(path, records)
}

// fetchAll replaces keyring accounts with their values, and counts them.
func fetchAll(records map[string]record) (fetched int, err error) {
	for name, r := range records {
		if r.Keyring == "" {
			continue
		}
		value, err := keyringGet(r.Keyring)
		if err != nil {
			return 0, fmt.Errorf("read %s from the keyring: %w; run this from the desktop that saved it", name, err)
		}
		records[name] = record{Value: value}
		fetched++
	}
	return fetched, nil
}

func write(path string, records map[string]record) error {
	data, err := json.MarshalIndent(records, "", "  ")
	if err != nil {
		return err
	}
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("keep the secrets private: %w", err)
	}
	return atomicfile.Write(path, append(data, '\n'))
}

func (s *Store) load() (map[string]record, error) {
	records := map[string]record{}
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return records, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the secrets: %w", err)
	}
	// The parser's own error could quote a secret.
	if json.Unmarshal(data, &records) != nil || records == nil {
		return nil, &remedyError{fmt.Errorf("%s is damaged", s.path), "restore it, or remove it and enter the password and keys again"}
	}
	return records, nil
}

// change edits the file, and then clears the keyring of what it no longer names.
func (s *Store) change(edit func(map[string]record) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	records, err := s.load()
	if err != nil {
		return err
	}
	accounts := map[string]string{}
	for name, r := range records {
		accounts[name] = r.Keyring
	}
	if err := edit(records); err != nil {
		return err
	}
	if err := write(s.path, records); err != nil {
		return err
	}
	for name, account := range accounts {
		if account != "" && records[name].Keyring != account {
			keyringDelete(account)
		}
	}
	return nil
}
