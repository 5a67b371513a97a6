# A component that makes the runner stand in for Porch's. See docs/runner.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- porch.yaml
patches:
- target: {kind: Deployment, name: fnpipe-runner}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--porch-address=:9445"}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --porch-namespace=porch-fn-system}
