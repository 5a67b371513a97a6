apiVersion: fnpipe.dev/v1alpha1
kind: Composition
metadata: {name: staged}
spec:
  compositeTypeRef: {apiVersion: stored.example.org/v1, kind: App}
  resourceRemoval: Guarded
  revisionHistoryLimit: 3
  rollout: {stages: [5, 25], intervalSeconds: 0, maxUnsynced: 1}
  pipeline: [{step: ready, functionRef: {name: ready}}]
status:
  latestRevision: staged-7c1e90ab
  rollouts:
  - {selector: channel=stable, revision: staged-7c1e90ab, stable: staged-52d4f3c6, phase: Halted, message: why, updated: 1, total: 4, stage: 1}
  inUse: [{revision: staged-7c1e90ab, total: 2, pinned: 1, holding: 1}]
---
apiVersion: fnpipe.dev/v1alpha1
kind: CompositionRevision
metadata: {name: staged-7c1e90ab, labels: {crossplane.io/composition-name: staged}}
spec:
  revision: 2
  compositionName: staged
  composition:
    compositeTypeRef: {apiVersion: stored.example.org/v1, kind: App}
    resourceRemoval: Guarded
    pipeline: [{step: ready, functionRef: {name: ready}}]
  functions:
  - name: ready
    package: registry.example.org/ready:v1
    annotations: {fnpipe.dev/timeout: 10s}
    version: v1
    digests: {image: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
