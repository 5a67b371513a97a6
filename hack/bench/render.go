//go:build unix

package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

func benchRender(b *bench) error {
	for _, size := range []struct {
		resources, rounds int
		// The last two are 0 where there is no target.
		ratio, mebibytes, writing float64
	}{{20, 101, 4, 0, 0}, {1000, 21, 0.6, 0, 0}, {10000, 7, 0.25, 70, 0.8}} {
		baseline, err := b.yardstick(size.resources)
		if err != nil {
			return err
		}
		files := workload.Package(size.resources)
		copyDir, err := b.write("in-place", nil)
		if err != nil {
			return err
		}
		restore := func() error { return errors.Join(os.RemoveAll(copyDir), workload.Write(copyDir, files)) }
		m, err := measure(size.rounds, baseline, command{args: []string{b.fnpipe, "render", baseline.args[1], "-o", "unwrap"}})
		if err != nil {
			return err
		}
		inPlace := []string{b.fnpipe, "render", copyDir}
		written, err := measure(size.rounds/2, command{args: inPlace, before: restore}, command{args: inPlace})
		if err != nil {
			return err
		}
		b.show(fmt.Sprintf("%d resources: yamlbaseline", size.resources), m[0], "")
		b.show("fnpipe render -o unwrap", m[1], "")
		b.hold("time, to the baseline's", m[1].over(m[0]), size.ratio)
		if size.mebibytes > 0 {
			b.hold("peak memory in MiB", m[1].mebibytes(), size.mebibytes)
		}
		b.show("fnpipe render, changing every file", written[0], fmt.Sprintf("%.2f of the baseline", written[0].over(m[0])))
		if size.writing > 0 {
			b.hold("time, to the baseline's", written[0].over(m[0]), size.writing)
		}
		b.show("fnpipe render, changing none", written[1], fmt.Sprintf("%.2f of the baseline", written[1].over(m[0])))
		if err := b.renderPeers(size.resources, m[1]); err != nil {
			return err
		}
	}
	const crdBytes = 20_000_000
	if err := b.renderLarge("100,000 resources", workload.Package(100000), 0.25, 350); err != nil {
		return err
	}
	return b.renderLarge("20 MB of CRDs and 200 resources", workload.WithCRDs(crdBytes), 0.1, 4*crdBytes>>20)
}

func (b *bench) renderLarge(label string, files map[string]string, ratio, mebibytes float64) error {
	dir, err := b.write(label, files)
	if err != nil {
		return err
	}
	m, err := measure(3, command{args: []string{b.baseline, dir}}, command{args: []string{b.fnpipe, "render", dir, "-o", "unwrap"}})
	if err != nil {
		return err
	}
	b.show(label+": yamlbaseline", m[0], "")
	b.show("fnpipe render -o unwrap", m[1], "")
	b.hold("time, to the baseline's", m[1].over(m[0]), ratio)
	b.hold("peak memory in MiB", m[1].mebibytes(), mebibytes)
	return nil
}

// renderPeers times kpt and kustomize once each, since they take up to minutes.
func (b *bench) renderPeers(resources int, ours measurement) error {
	timePeer := func(label, extraName, extraText string, args func(dir string) []string) error {
		files := workload.Files(resources)
		files[extraName] = extraText
		dir, err := b.write(fmt.Sprint(extraName, resources), files)
		if err != nil {
			return err
		}
		m, err := command{args: args(dir)}.run()
		if err == nil {
			b.show(label, m, fmt.Sprintf("%.0f times fnpipe", m.over(ours)))
		}
		return err
	}
	if kpt := os.Getenv("KPT"); kpt != "" {
		err := timePeer("kpt fn render -o unwrap", "Kptfile", workload.Kptfile(os.Getenv("KPT_FUNCTIONS")), func(dir string) []string {
			return []string{kpt, "fn", "render", dir, "--allow-exec", "-o", "unwrap"}
		})
		if err != nil {
			return err
		}
	}
	const mostForKustomize = 1000 // its time grows with the square of the size
	kustomize := os.Getenv("KUSTOMIZE")
	if kustomize == "" || resources > mostForKustomize {
		return nil
	}
	kustomization := "namespace: shop\nlabels:\n- pairs: {team: payments}\n  includeSelectors: true\ncommonAnnotations: {owner: platform}\n" +
		"resources:\n- " + strings.Join(slices.Sorted(maps.Keys(workload.Files(resources))), "\n- ") + "\n"
	return timePeer("kustomize build, without the setters", "kustomization.yaml", kustomization, func(dir string) []string {
		return []string{kustomize, "build", dir}
	})
}
