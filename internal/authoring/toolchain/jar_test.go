package toolchain

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestNormalizeJar(t *testing.T) {
	t.Parallel()
	var results [][]byte
	for i, names := range [][]string{{"b/", "b/B.class", "A.class", "META-INF/MANIFEST.MF"}, {"META-INF/MANIFEST.MF", "A.class", "b/B.class", "b/"}} {
		var jar bytes.Buffer
		writer := zip.NewWriter(&jar)
		for _, name := range names {
			entry, err := writer.CreateHeader(&zip.FileHeader{Name: name, Modified: time.Now().AddDate(i, 0, 0)})
			check(t, err)
			if name != "b/" {
				_, err = entry.Write([]byte(name))
				check(t, err)
			}
		}
		path := filepath.Join(t.TempDir(), "f.jar")
		check(t, writer.Close())
		check(t, writeFile(path, jar.Bytes(), 0o644))
		check(t, normalizeJar(path))
		data, err := os.ReadFile(path)
		check(t, err)
		results = append(results, data)
	}
	jar, err := zip.NewReader(bytes.NewReader(results[0]), int64(len(results[0])))
	check(t, err)
	if class, _ := fs.ReadFile(jar, "b/B.class"); string(class) != "b/B.class" || jar.File[0].Name != "META-INF/MANIFEST.MF" {
		t.Errorf("the class is %q, and the first entry %s", class, jar.File[0].Name)
	}
	if !bytes.Equal(results[0], results[1]) {
		t.Error("times or order are left")
	}
}
