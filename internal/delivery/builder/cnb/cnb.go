// Package cnb is a platform for Cloud Native Buildpacks. It makes the input of a
// builder image's lifecycle and reads its output, both as files, so that no
// buildpack needs a daemon or sees a registry's credentials.
package cnb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

// Folders in the builder's container. The first two are in the image too.
const (
	AppDir    = "/workspace"
	LayersDir = "/layers"
	// PlatformDir has the build's variables, and is where users mount service bindings.
	PlatformDir = "/platform"
	// Home has the rest of the lifecycle's input, and its output.
	Home = "/fnpipe-cnb"
	// OutputDir is an OCI layout once the lifecycle has succeeded.
	OutputDir = layoutDir + "/fnpipe.invalid/function/latest"

	layoutDir  = Home + "/layout"
	outputName = "fnpipe.invalid/function:latest"
)

// Builder is a builder image.
type Builder struct {
	Name   string
	Labels map[string]string
	Env    []string
}

// Plan says how to run the lifecycle, once its input is unpacked at the container's root.
type Plan struct {
	// Command is the lifecycle's, and Env is added to its environment.
	Command, Env []string
	// Base is the run image's name, and BaseDigest that of its index or only manifest.
	Base, BaseDigest string
	Platform         v1.Platform
}

// metadata is what a builder's labels say of it.
type metadata struct {
	Lifecycle struct {
		Version string
		APIs    struct{ Platform struct{ Supported []string } }
	}
	Images []struct{ Image string }
	Stack  struct{ RunImage struct{ Image string } }
}

// Prepare writes the lifecycle's input as a tar. cacheDir is a folder in the container, and may be empty.
func Prepare(ctx context.Context, req build.Request, builder Builder, platform v1.Platform, cacheDir string, input io.Writer) (*Plan, error) {
	var about metadata
	if json.Unmarshal([]byte(builder.Labels["io.buildpacks.builder.metadata"]), &about) != nil {
		return nil, fmt.Errorf("%s is not a buildpacks builder: it has no valid label io.buildpacks.builder.metadata", builder.Name)
	}
	api, err := about.platformAPI()
	w := tartree.NewWriter(input)
	if err == nil {
		w.UID, w.GID, err = builder.user()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the builder %s: %w", builder.Name, err)
	}
	staged := filepath.Join(req.WorkDir, "source")
	env, err := builderimage.Stage(ctx, req, staged)
	if err != nil {
		return nil, err
	}
	w.Tree(AppDir, staged)
	w.Folder(LayersDir)
	w.Folder(PlatformDir + "/env")
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		w.Text(PlatformDir+"/env/"+name, value)
	}

	runName := cmp.Or(req.Project.Build.BaseImage, about.runImage())
	if runName == "" {
		return nil, fmt.Errorf("the builder %s names no run image: give one as build.baseImage", builder.Name)
	}
	plan := &Plan{
		Base: runName, Platform: platform,
		Command: []string{
			"/cnb/lifecycle/creator", "-no-color", "-app=" + AppDir, "-layers=" + LayersDir, "-platform=" + PlatformDir,
			"-layout", "-layout-dir=" + layoutDir, "-run-image=" + runName, fmt.Sprint("-uid=", w.UID), fmt.Sprint("-gid=", w.GID),
		},
		Env: []string{
			"CNB_PLATFORM_API=" + api, "CNB_EXPERIMENTAL_MODE=silent", fmt.Sprint("SOURCE_DATE_EPOCH=", req.Created.Unix()),
			// The lifecycle has no registry to reach, so it need not look for a cloud's credentials.
			"CNB_REGISTRY_AUTH_KEYCHAIN_SKIP_AMAZON=true", "CNB_REGISTRY_AUTH_KEYCHAIN_SKIP_AZURE=true",
		},
	}
	if req.Refresh {
		plan.Command = append(plan.Command, "-skip-restore")
	}
	if cacheDir != "" {
		plan.Command = append(plan.Command, "-cache-dir="+cacheDir)
	}
	if err := plan.writeRunImage(ctx, w, req.Registry); err != nil {
		return nil, fmt.Errorf("cannot get the run image %s: %w", runName, err)
	}
	if len(req.Project.Build.Buildpacks) > 0 {
		if err := writeBuildpacks(ctx, w, req, builder, platform); err != nil {
			return nil, err
		}
		plan.Command = append(plan.Command, "-buildpacks="+buildpacksDir, "-order="+orderFile)
	}
	plan.Command = append(plan.Command, outputName)
	return plan, w.Close()
}

// platformAPI picks the newest version that both sides know. Files in place of a registry came with 0.12.
func (m metadata) platformAPI() (string, error) {
	for _, api := range []string{"0.15", "0.14", "0.13", "0.12"} {
		if slices.Contains(m.Lifecycle.APIs.Platform.Supported, api) {
			return api, nil
		}
	}
	return "", fmt.Errorf("its lifecycle %s knows none of the platform APIs 0.12 to 0.15: use a builder with lifecycle 0.17 or later", m.Lifecycle.Version)
}

func (m metadata) runImage() string {
	if len(m.Images) > 0 {
		return m.Images[0].Image
	}
	return m.Stack.RunImage.Image
}

func (b Builder) user() (uid, gid int, err error) {
	values := map[string]string{}
	for _, variable := range b.Env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	uid, uidErr := strconv.Atoi(values["CNB_USER_ID"])
	gid, gidErr := strconv.Atoi(values["CNB_GROUP_ID"])
	if uidErr != nil || gidErr != nil {
		err = errors.New("it does not set CNB_USER_ID and CNB_GROUP_ID to numbers")
	}
	return uid, gid, err
}

// layoutPath is where the lifecycle looks for an image.
func layoutPath(ref name.Reference) string {
	return path.Join(layoutDir, ref.Context().RegistryStr(), ref.Context().RepositoryStr(), strings.Replace(ref.Identifier(), ":", "/", 1))
}

// Explain says what the lifecycle's exit code means.
func Explain(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	switch code := exit.ExitCode(); code {
	case 20, 21:
		return errors.New("no group of buildpacks accepts this project: check build.buildpacks and the builder image")
	case 51:
		return errors.New("a buildpack failed: its output says why")
	default:
		return fmt.Errorf("the builder's lifecycle failed with exit code %d", code)
	}
}
