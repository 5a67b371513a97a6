package modulecache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/image/module"
)

// get downloads one file into tree. Since a tree is known by its content alone, the file's name is fixed.
func get(ctx context.Context, req module.Request, tree string) (digest string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, req.Name, nil)
	if err != nil {
		return "", err
	}
	if req.Login != (module.Login{}) {
		request.SetBasicAuth(req.Login.Username, req.Login.Password)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answers %s", response.Status)
	}
	file, err := os.Create(filepath.Join(tree, module.FileName))
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(response.Body, maxSize))
	if size == maxSize {
		err = errTooLarge
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), errors.Join(err, file.Close())
}
