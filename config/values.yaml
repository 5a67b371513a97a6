image:
  # Where "make images" pushed fnpipe-cluster and fnpipe-wrapper.
  registry: ghcr.io/fnpipe
  # The default is the chart's appVersion.
  tag: ""
  # The names of Secrets in the release's namespace, for the controller's and the runner's own pods.
  pullSecrets: []

registries:
  # The prefixes from which functions may run. None means the runner's default: the public catalogs.
  allowed: []
  # The hosts that may be reached by plain HTTP.
  insecure: []

# The kinds that the controller may use, each as {apiGroups: [...], resources: [...]}.
grants:
  # The kinds of composite resource that it serves.
  composites: []
  # What is composed, or managed by an Object.
  managed: []
  # What is only required or observed.
  observed: []

# Where function pods and FunctionConfigs are. The default is X-functions for a release in X-system or X.
functionNamespace: ""

crds:
  # Turn this off for a second install in one cluster.
  install: true

# Each of these is laid over the Deployment in this folder.
controller:
  replicas: 2
  resources: {}
  extraArgs: []
  nodeSelector: {}
  tolerations: []
  affinity: {}
runner:
  replicas: 2
  resources: {}
  extraArgs: []
  nodeSelector: {}
  tolerations: []
  affinity: {}

monitoring:
  # Make a ServiceMonitor and a PrometheusRule, which need the Prometheus Operator.
  enabled: false
  # The labels by which your Prometheus selects them.
  labels: {}
