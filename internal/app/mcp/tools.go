package mcp

import (
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// effect is what a tool may do, besides reading and filling the cache of images.
type effect uint8

const (
	writesFiles effect = 1 << iota
	runsPrograms
	changesCluster
	// destroys marks an effect that can replace or remove something.
	destroys

	readsOnly effect = 0
	// runsAnywhere is what it takes to use every executor.
	runsAnywhere = runsPrograms | changesCluster
)

func (e effect) allows(other effect) bool { return e&other == other }

type tool struct {
	name    string
	handler handler
	// needs is what the tool cannot do without. Only one that needs nothing exists in a read-only server.
	needs effect
	// gains is what it also does with --allow-write. A handler asks its call whether it may.
	gains       effect
	description string
}

func tools() []tool {
	return []tool{
		{"plan", typed(planSteps), readsOnly, runsAnywhere,
			"Show which release of each step of a kpt package or a Composition would run, where, and why. It runs no function."},
		{"render", typed(renderPackage), readsOnly, runsAnywhere | writesFiles | destroys,
			"Run the pipelines of a kpt package, and return the diff and each step's results. It edits the files only if the server allows writing and dryRun is not set."},
		{"eval", typed(evalFunction), readsOnly, runsAnywhere | writesFiles | destroys,
			"Run one KRM function on a folder of resources, and return the diff and its results. It edits the files only if the server allows writing and dryRun is not set."},
		{"compose", typed(composeResources), readsOnly, runsAnywhere,
			"Return what Crossplane would compose for composite resources (XRs) or claims in files, or how that differs from observed resources."},
		{"test", typed(runTests), readsOnly, runsAnywhere | writesFiles | destroys,
			"Run the tests of Compositions and kpt packages, in fnpipe's, xprin's or Upbound's format, and return what fails and why."},
		{"validate", typed(validateResources), readsOnly, readsOnly,
			"Say why a cluster would refuse the resources in files or folders, by Kubernetes' own schemas and by CRDs, with the line of each fault. It runs no function."},
		{"functions", typed(listFunctions), readsOnly, readsOnly,
			"List the built-in, configured and installed functions that a pipeline's step can name."},
		{"diff", typed(diffChange), readsOnly, runsAnywhere,
			"Return what a change to XRs, claims, Compositions or XRDs would create, change, delete, orphan or hold, in the cluster or against a git revision. It writes nothing."},
		{"trace", typed(traceResource), readsOnly, readsOnly,
			"Return the tree of what a composite resource in the cluster composes, with each resource's conditions."},
		{"list", typed(listDeployed), readsOnly, readsOnly,
			"List the functions that are deployed in the cluster."},
		{"describe", typed(describeDeployed), readsOnly, readsOnly,
			"Show a deployed function, and why it is not ready."},
		{"logs", typed(readLogs), readsOnly, readsOnly,
			"Return the last lines that a function has printed, in the cluster or under run."},
		{"install", typed(installFunction), writesFiles | runsAnywhere | destroys, readsOnly,
			"Add a function to the user's library from a source, or fetch all that a package or Composition needs."},
		{"lock", typed(lockReleases), writesFiles | runsAnywhere | destroys, readsOnly,
			"Pin the release and digests of each step of a kpt package or a Composition in fnpipe.lock, which later runs honour."},
		{"config", typed(editConfig), writesFiles | destroys, readsOnly,
			"Add and remove a function's variables, labels and volumes in func.yaml, and return them all. If any part is refused, nothing is written."},
		{"create", typed(createProject), writesFiles | runsPrograms, readsOnly,
			"Write a new function's project from a template. It overwrites nothing. The resource " + templatesURI + " lists the templates."},
		{"build", typed(buildImage), writesFiles | runsPrograms | destroys, readsOnly,
			"Build a function's image, and perhaps push it. The builder, registry and image that are given are saved to func.yaml."},
		{"run", typed(runFunction), writesFiles | runsPrograms, readsOnly,
			"Build a function and start it on this machine's loopback address, in place of its earlier run. It serves until stop, or until the server ends."},
		{"stop", typed(stopFunction), writesFiles | runsPrograms, readsOnly,
			"Stop a function that run started, and return what it printed."},
		{"invoke", typed(invokeFunction), writesFiles | runsAnywhere | destroys, readsOnly,
			"Send a request, an event, a package or an XR to a project's function, and return its reply. A local http or cloudevents function needs run first."},
		{"deploy", typed(deployFunction), writesFiles | runsAnywhere | destroys, readsOnly,
			"Build and push a function's image, run it in the cluster, and wait until it is ready. The settings that are given are saved to func.yaml."},
		{"delete", typed(deleteDeployed), changesCluster | destroys, readsOnly,
			"Remove a deployed function from the cluster. Its source and its image stay."},
	}
}

// addTools is the only way for a tool to come to exist.
func (s *server) addTools() error {
	for _, t := range tools() {
		granted := readsOnly
		if s.AllowWrite {
			granted = t.needs | t.gains
		}
		if !granted.allows(t.needs) {
			continue
		}
		annotations := &sdk.ToolAnnotations{ReadOnlyHint: granted == readsOnly, DestructiveHint: new(granted.allows(destroys))}
		if err := t.handler(s, &sdk.Tool{Name: t.name, Description: t.description, Annotations: annotations}, granted); err != nil {
			return fmt.Errorf("tool %s: %w", t.name, err)
		}
	}
	return nil
}
