package imagecache

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

const receiptsName = "receipts"

// Remember notes that a claim about an image, such as who signed it, has been checked.
func (c Cache) Remember(digest, claim string) error {
	file := c.receiptPath(digest, claim)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, nil, 0o600)
}

// Remembers reports whether [Cache.Remember] has noted the claim.
func (c Cache) Remembers(digest, claim string) bool {
	return paths.Exists(c.receiptPath(digest, claim))
}

func (c Cache) receiptPath(digest, claim string) string {
	return filepath.Join(c.Dir, receiptsName, fileName(digest), fmt.Sprintf("%x", sha256.Sum256([]byte(claim))))
}
