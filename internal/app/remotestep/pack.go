package remotestep

import (
	"context"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/cnb"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

const (
	packPlan   = tekton.SharedDir + "/plan.json"
	packInput  = tekton.SharedDir + "/input.tar"
	packOutput = tekton.SharedDir + "/output.tar"
)

func preparePack(ctx context.Context, req build.Request, name string, _ v1.Image, config v1.Config) error {
	return create(packInput, func(input io.Writer) error {
		plan, err := cnb.Prepare(ctx, req, cnb.Builder{Name: name, Labels: config.Labels, Env: config.Env}, nodePlatform(), "", input)
		if err != nil {
			return err
		}
		return writeJSON(packPlan, plan)
	})
}

func buildPack(ctx context.Context, j *job) error {
	var plan cnb.Plan
	if err := readJSON(packPlan, &plan); err != nil {
		return err
	}
	if err := extract(packInput, "/"); err != nil {
		return err
	}
	cmd := process.Command(ctx, plan.Command[0], plan.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), plan.Env...), j.log, j.log
	if err := cmd.Run(); err != nil {
		return cnb.Explain(err)
	}
	return archiveFolder(packOutput, cnb.OutputDir)
}

func packResult(ctx context.Context, req build.Request) (v1.Image, error) {
	var plan cnb.Plan
	if err := readJSON(packPlan, &plan); err != nil {
		return nil, err
	}
	layout := filepath.Join(req.WorkDir, "layout")
	if err := extract(packOutput, layout); err != nil {
		return nil, err
	}
	return plan.Result(ctx, req.Registry, layout)
}

func archiveFolder(name, dir string) error {
	return create(name, func(w io.Writer) error {
		archive := tartree.NewWriter(w)
		archive.Tree(".", dir)
		return archive.Close()
	})
}

func extract(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	return tartree.Extract(file, dir)
}
