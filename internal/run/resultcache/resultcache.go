// Package resultcache keeps what KRM functions have printed, so that a later run need not call them.
//
// An entry is encrypted with a key that only its whole input gives, so the folder tells a
// reader nothing that they did not have, and a damaged entry is never taken for a result.
package resultcache

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
)

const (
	// format is part of every key, so entries of another format are never read, and age out.
	format = "fnpipe result 1"
	// DefaultLimit is the most bytes that the entries take together.
	DefaultLimit = 256 << 20
	// An entry, and what a run adds between two trims, is this many times smaller than the limit.
	smallerBy = 8
)

// Cache is a folder of results. It is safe for concurrent use, by several processes too.
// Whatever goes wrong with the folder only makes functions run.
type Cache struct {
	Dir   string
	Limit int64

	// added counts the bytes that were stored since the last trim.
	added atomic.Int64
}

// Default returns the user's cache, or nil if they have no home.
func Default() *Cache {
	if xdg.CacheDir() == "" {
		return nil
	}
	return &Cache{Dir: filepath.Join(xdg.CacheDir(), "results"), Limit: DefaultLimit}
}

// Wrap returns a function that calls fn only for an input that is new. fn must run a program
// whose output depends on nothing but its input and what the fingerprint names.
//
// A failure is not kept, since it may be the machine's. Neither is a call that has a Secret:
// one who knew the rest of the input could try passwords against the entry.
func (c *Cache) Wrap(fingerprint string, fn function.KRM) function.KRM {
	return function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
		input := list.Marshal()
		e, err := c.entryFor(fingerprint, input)
		if err != nil {
			return err
		}
		if stdout, stderr, found := e.read(); found {
			list.Cached = true
			return list.Unmarshal(stdout, stderr, 0)
		}
		err = fn.Process(ctx, list)
		passed := (err == nil || errors.Is(err, function.ErrNoItems)) && ctx.Err() == nil && list.Stdout != nil
		if passed && !sensitive.InText(string(input)) && !sensitive.InText(string(list.Stdout)) {
			c.store(e, list.Stdout, []byte(list.Stderr))
		}
		return err
	})
}

type entry struct {
	path   string
	cipher cipher.AEAD
}

// entryFor takes the file's name from one half of a hash, and its key from the other.
func (c *Cache) entryFor(fingerprint string, input []byte) (entry, error) {
	hash := sha512.New()
	fmt.Fprintf(hash, "%q %q\n", format, fingerprint)
	hash.Write(input)
	sum := hash.Sum(nil)
	block, err := aes.NewCipher(sum[32:])
	if err != nil {
		return entry{}, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return entry{filepath.Join(c.Dir, hex.EncodeToString(sum[:32])), sealer}, err
}

func (e entry) read() (stdout, stderr []byte, found bool) {
	sealed, err := os.ReadFile(e.path)
	if err != nil {
		return nil, nil, false
	}
	plain, err := e.cipher.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, nil, false
	}
	length, width := binary.Uvarint(plain)
	if plain = plain[max(width, 0):]; width <= 0 || length > uint64(len(plain)) {
		return nil, nil, false
	}
	_ = os.Chtimes(e.path, time.Time{}, time.Now()) // or else it is dropped sooner
	return plain[:length], plain[length:], true
}

// store needs no rename and no sync, since an entry that is not whole does not decrypt.
func (c *Cache) store(e entry, stdout, stderr []byte) {
	size := onDisk(int64(len(stdout) + len(stderr)))
	if size > c.Limit/smallerBy || os.MkdirAll(filepath.Dir(c.Dir), 0o777) != nil || os.MkdirAll(c.Dir, 0o700) != nil {
		return
	}
	plain := slices.Concat(binary.AppendUvarint(nil, uint64(len(stdout))), stdout, stderr)
	_ = os.WriteFile(e.path, e.cipher.Seal(nil, nil, plain, nil), 0o600)
	if c.added.Add(size) > c.Limit/smallerBy {
		c.Trim()
	}
}
