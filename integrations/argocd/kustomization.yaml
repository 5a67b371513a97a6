# Adds fnpipe to Argo CD's repo server, as a sidecar. List this folder under "components".
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: fnpipe-plugin
  files: [plugin.yaml]
patches:
- path: sidecar.yaml
  target: {kind: Deployment, name: argocd-repo-server}
