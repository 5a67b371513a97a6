apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata: {name: mover}
spec:
  image: mover
  prefixes: ["", registry.example.com/kpt]
  protocol: krm
  goExecutor: {id: set-namespace, tags: [v0.4, v0.4.5]}
  binaryExecutor: {tags: ["~0.3"], path: bin/mover, args: [--quiet], readPaths: [/opt/mover]}
  podExecutor:
    tags: [edge]
    timeToLive: 30m
    maxParallelExecutions: 4
    preferredMaxQueueLength: 2
    minWarm: 1
    templateOverrides:
      serviceAccountName: mover
      securityContext: {runAsUser: 1000}
      initContainer: {resources: {limits: {memory: 64Mi}}}
      container: {env: [{name: LEVEL, value: debug}]}
