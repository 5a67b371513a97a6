apiVersion: fnpipe.dev/v1alpha1
kind: Test
name: a second zone gets a subnet
xr: xr.yaml
composition: composition.yaml
functions: functions.yaml
xrd: xrd.yaml
crds: [crds]
providers: [crossplane.yaml]
credentials: [credentials.yaml]
observed: [observed.yaml, {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]
settle: true
validate: warn
failOnDelete: true
failOnWarning: true
required: [required.yaml]
context: {region: eu}
mocks: [{match: {resourceName: network}, delay: 2}]
expect:
  xr: {status: {zones: 1}}
  conditions: {Ready: "True"}
  resources: [{resourceName: network}]
  absent: [{kind: Gateway}]
  cel: [size(resources) == 2]
  golden: one-zone.golden
changes:
- patch: {spec: {zones: 9}}
  expect: {failure: too many zones}
