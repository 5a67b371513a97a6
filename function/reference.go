package function

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// Protocol is the way in which a function is called.
type Protocol string

// The two protocols.
const (
	ProtocolKRM         Protocol = "krm"
	ProtocolComposition Protocol = "composition"
)

// Where the two catalogs publish their images.
const (
	KRMCatalog         = "ghcr.io/kptdev/krm-functions-catalog"
	CompositionCatalog = "xpkg.crossplane.io/crossplane-contrib"
)

// CatalogPrefixes returns every prefix under which a protocol's catalog has published.
func CatalogPrefixes(protocol Protocol) []string {
	if protocol == ProtocolKRM {
		return []string{KRMCatalog, "gcr.io/kpt-fn"}
	}
	return []string{CompositionCatalog, "xpkg.upbound.io/crossplane-contrib", "ghcr.io/crossplane-contrib"}
}

// Reference says which function a step wants. It names an image (Repository), a
// command line (Exec), a listening function (Address), source (Folder), or just an ID.
type Reference struct {
	// ID is the function's short name. Of an image it is the last element.
	ID string
	// Repository is an image's name, without its tag or digest.
	Repository string
	Tag        Tag
	Digest     string
	// Exec is a command line, which is split as a shell would but run without one.
	Exec string
	// Address is the gRPC target of a function that is already running.
	Address string
	// Folder has the function's source. With a Tag, it is run by that release of
	// the builtin ID. Otherwise it is a program to build.
	Folder string
}

// ByID refers to a function wherever it may be found. An empty tag takes any release.
func ByID(id, tag string) (Reference, error) {
	if strings.Contains(id, "/") && !IsFolderPath(id) {
		return Reference{}, fmt.Errorf("function ID %q may have only ASCII letters, digits, \"_\" and \"-\"; a project's folder starts with \"./\"", id)
	}
	if id == "" || strings.Trim(id, lowercase+uppercase+digits+"_-") != "" {
		return Reference{}, fmt.Errorf("function ID %q may have only ASCII letters, digits, \"_\" and \"-\"", id)
	}
	ref := Reference{ID: id, Tag: Tag(tag)}
	return ref, ref.Tag.validate()
}

// IsFolderPath reports whether a text names a folder, as no ID and no image's name could.
func IsFolderPath(text string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(text), "/")
	return first == "." || first == ".." || filepath.IsAbs(text)
}

// ByFolder refers to the project at a path that starts from dir. Its ID is the path as it was written. It reads nothing.
func ByFolder(dir, written string) Reference {
	if filepath.IsAbs(written) {
		dir = ""
	}
	return Reference{ID: written, Folder: filepath.Join(dir, written)}
}

// ByImage refers to an OCI image. A name with no "/" gets the prefix, and a tag
// replaces the image's own tag and digest.
func ByImage(image, tag, prefix string) (Reference, error) {
	name, digest, hasDigest := strings.Cut(image, "@")
	ref := Reference{Repository: name, Digest: digest}
	if i := strings.LastIndexByte(name, ':'); i > strings.LastIndexByte(name, '/') {
		ref.Repository, ref.Tag = name[:i], Tag(name[i+1:])
		if !ref.Tag.isOCI() {
			return Reference{}, fmt.Errorf("image %q has an invalid tag", image)
		}
	}
	if !strings.Contains(ref.Repository, "/") && prefix != "" {
		ref.Repository = strings.TrimSuffix(prefix, "/") + "/" + ref.Repository
	}
	if !validRepository(ref.Repository) {
		return Reference{}, fmt.Errorf("%q is not an image name: use lower-case letters, digits and \"._-/\"", ref.Repository)
	}
	if hasDigest && !validDigest(digest) {
		return Reference{}, fmt.Errorf("image %q has an invalid digest", image)
	}
	ref.ID = path.Base(ref.Repository)
	switch {
	case tag != "":
		ref.Tag, ref.Digest = Tag(tag), ""
	case ref.Tag == "" && !hasDigest:
		ref.Tag = "latest"
	}
	return ref, ref.Tag.validate()
}

// Prefix returns an image's repository without its last element.
func (r Reference) Prefix() string {
	return strings.TrimSuffix(strings.TrimSuffix(r.Repository, r.ID), "/")
}

// IsID reports whether the reference is only an ID and perhaps a tag.
func (r Reference) IsID() bool { return r.Repository == "" && r.HasReleases() }

// HasReleases reports whether the reference is to something published: an image or an ID.
func (r Reference) HasReleases() bool { return r.Exec == "" && r.Address == "" && r.Folder == "" }

// IsScript reports whether the reference is to source that a builtin runs.
func (r Reference) IsScript() bool { return r.Folder != "" && r.Tag != "" }

// IsProgramSource reports whether the reference is to source that must be built.
func (r Reference) IsProgramSource() bool { return r.Folder != "" && r.Tag == "" }

// String returns the reference much as a step would spell it.
func (r Reference) String() string {
	switch {
	case r.Exec != "":
		return r.Exec
	case r.Address != "":
		return strings.TrimSpace(r.ID + " at " + r.Address)
	case r.Folder != "" && IsFolderPath(r.ID) && strings.Trim(r.ID, "./") != "":
		return r.ID
	case r.Folder != "":
		return r.Folder
	case r.Digest != "":
		return r.Repository + "@" + r.Digest
	case r.Repository != "":
		return r.Repository + ":" + string(r.Tag)
	case r.Tag != "":
		return r.ID + "@" + string(r.Tag)
	default:
		return r.ID
	}
}

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

func validRepository(repository string) bool {
	elements := strings.Split(repository, "/")
	for i, element := range elements {
		allowed := lowercase + digits + "._-"
		if i == 0 && len(elements) > 1 {
			allowed += uppercase + ":[]" // a host
		}
		if element == "" || strings.Trim(element, allowed) != "" || strings.Trim(element, "._-") != element {
			return false
		}
	}
	return len(repository) <= 255
}

func validDigest(digest string) bool {
	algorithm, sum, _ := strings.Cut(digest, ":")
	length := map[string]int{"sha256": 64, "sha384": 96, "sha512": 128}[algorithm]
	return length > 0 && len(sum) == length && strings.Trim(sum, digits+"abcdef") == ""
}
