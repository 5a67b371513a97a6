image: {registry: registry.example.com/fnpipe, tag: v2, pullSecrets: [pull]}
registries: {allowed: ["*"], insecure: ["mirror:5000"]}
grants:
  composites: [{apiGroups: [example.org], resources: [apps]}]
  managed: [{apiGroups: [apps], resources: [deployments]}]
  observed: [{apiGroups: [""], resources: [configmaps]}]
functionNamespace: pods
crds: {install: false}
controller:
  replicas: 3
  resources: {limits: {memory: 8Gi}}
  extraArgs: ["--definition-selector=a: b"]
  nodeSelector: {pool: platform}
runner: {replicas: 0}
monitoring: {enabled: true, labels: {release: prometheus}}
