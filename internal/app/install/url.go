package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

// bundleSuffix turns a file's name into that of its Sigstore bundle.
const bundleSuffix = ".sigstore.json"

// urlSource is a program, or an archive with one, among a release's files.
type urlSource struct {
	// text is the URL as it was given, with any placeholders but without credentials.
	text string
	url  *url.URL
	file asset

	// list is the release's list of checksums, if it has one.
	listName string
	list     []byte
}

func parseURL(text string) (Source, error) {
	u, err := url.Parse(strings.NewReplacer("{os}", runtime.GOOS, "{arch}", runtime.GOARCH).Replace(text))
	if err != nil {
		return nil, fmt.Errorf("the URL is malformed: %w", errors.Unwrap(err))
	}
	// With "..", a URL could seem to lie below one trust rule and lead to another place.
	if u.Host == "" || len(u.Path) < 2 || path.Clean(u.Path) != u.Path {
		return nil, fmt.Errorf("%s is not the URL of a file", u.Redacted())
	}
	if u.User != nil {
		_, rest, _ := strings.Cut(text, "@")
		text = u.Scheme + "://" + rest
	}
	return &urlSource{text: text, url: u, file: parseAsset(path.Base(u.Path))}, nil
}

func (s *urlSource) id() string { return s.file.id }

func (*urlSource) digestKey() string { return library.Platform }

func (s *urlSource) resolve(_ context.Context, j *job) error {
	j.record.Source, j.record.Version = s.text, cmp.Or(j.Version, s.file.version)
	for _, folder := range slices.Backward(strings.Split(path.Dir(s.url.Path), "/")) {
		if version := function.Tag(folder).Version(); version != nil && j.record.Version == "" {
			j.record.Version = "v" + version.String()
		}
	}
	if j.record.Version == "" {
		return fmt.Errorf("%s does not say which release it is; give --version", s.text)
	}
	return nil
}

// sibling returns the URL of another file of the release.
func (s *urlSource) sibling(name string) *url.URL {
	u := *s.url
	u.Path, u.RawPath = path.Join(path.Dir(u.Path), name), ""
	return &u
}

func (s *urlSource) fetch(ctx context.Context, j *job) (string, error) {
	if j.Offline {
		return "", fmt.Errorf("cannot download %s: %w", s.text, errOffline)
	}
	source := s.url.Scheme + "://" + s.url.Host + s.url.Path
	// Refuse before the download what could only be refused after it.
	if err := j.vouch(source, func() (string, error) { return "", nil }); err != nil {
		return "", err
	}
	s.findList(ctx, j)
	sums := parseChecksums(string(s.list))
	name := s.nameForThisMachine(sums)
	download := filepath.Join(j.staging, "download")
	digest, err := j.download(ctx, s.sibling(name), download)
	if err != nil {
		return "", err
	}
	if err := j.checkDigest(name, digest); err != nil {
		return "", err
	}
	err = j.vouch(source, func() (signer string, err error) {
		signer, sums, err = s.signature(ctx, j, source, name, digest)
		return signer, err
	})
	if err != nil {
		return "", err
	}
	s.recordPlatforms(j, sums, name, digest)
	return j.unpack(download, name, j.ID, s.file.id)
}

// findList looks for a list of checksums under its usual names. A release need not have one.
func (s *urlSource) findList(ctx context.Context, j *job) {
	for _, name := range []string{"checksums.txt", s.file.stem + "_checksums.txt", "SHA256SUMS"} {
		if list, err := j.downloadSmall(ctx, s.sibling(name)); err == nil && len(parseChecksums(string(list))) > 0 {
			s.listName, s.list = name, list
			return
		}
	}
}

// nameForThisMachine lets the URL of one platform's file, as a lock has it, stand for the whole release.
func (s *urlSource) nameForThisMachine(sums checksums) string {
	name := path.Base(s.url.Path)
	if s.file.platform == "" || s.file.platform == library.Platform {
		return name
	}
	separator := name[len(s.file.stem):][:1]
	return cmp.Or(sums.builds(s.file)[library.Platform], s.file.stem+separator+runtime.GOOS+separator+runtime.GOARCH+s.file.extension)
}

// recordPlatforms keeps the digests of the other platforms: the request's, or those of a list that agrees with the download.
func (s *urlSource) recordPlatforms(j *job, sums checksums, name, digest string) {
	if sums[name] == digest {
		for platform, build := range sums.builds(s.file) {
			j.record.Digests[platform] = sums[build]
		}
	}
	for platform, locked := range j.Digests {
		if strings.Contains(platform, "/") {
			j.record.Digests[platform] = locked
		}
	}
	j.record.Digests[library.Platform] = digest
}

// signature returns who has signed the download under its name, and all that they signed with it.
// It is the name that says which function and release the bytes are.
func (s *urlSource) signature(ctx context.Context, j *job, source, name, digest string) (signer string, signed checksums, err error) {
	if s.file.version == "" || !function.Tag(j.record.Version).Admits(s.file.version) {
		return "", nil, fmt.Errorf("a signature covers a file's name, and %s does not name the release %s; give its --digest", name, j.record.Version)
	}
	if signer, signed, err = s.signedList(ctx, j, source); errors.Is(err, errNotFound) {
		signer, signed, err = s.attestation(ctx, j, source, name, digest)
	}
	switch {
	case errors.Is(err, errNotFound):
		return "", nil, fmt.Errorf("%s is not signed: found neither checksums.txt%s nor %s%[2]s beside it", name, bundleSuffix, name)
	case err != nil:
		return "", nil, fmt.Errorf("%s: %w", name, err)
	case signed[name] == "":
		return "", nil, fmt.Errorf("the signature does not cover the name %s, so it may be that of another function or release; sign a checksums.txt, or use \"cosign attest-blob\"", name)
	case signed[name] != digest:
		return "", nil, fmt.Errorf("%s has the digest %s, but was signed with %s: it is damaged or has been replaced", name, digest, signed[name])
	default:
		return signer, signed, nil
	}
}

func (s *urlSource) signedList(ctx context.Context, j *job, source string) (string, checksums, error) {
	if s.list == nil {
		return "", nil, errNotFound
	}
	bundle, err := j.downloadSmall(ctx, s.sibling(s.listName+bundleSuffix))
	if err != nil {
		return "", nil, err
	}
	proof, err := j.Trust.VerifyFile(ctx, source, fmt.Sprintf("sha256:%x", sha256.Sum256(s.list)), bundle)
	return proof.Signer, parseChecksums(string(s.list)), err
}

func (s *urlSource) attestation(ctx context.Context, j *job, source, name, digest string) (string, checksums, error) {
	bundle, err := j.downloadSmall(ctx, s.sibling(name+bundleSuffix))
	if err != nil {
		return "", nil, err
	}
	proof, err := j.Trust.VerifyFile(ctx, source, digest, bundle)
	return proof.Signer, proof.Subjects, err
}
