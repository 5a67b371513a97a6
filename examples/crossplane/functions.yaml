# For a real Crossplane: it installs each function's own package, and runs fnpipe in place of its program.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: fnpipe-go-templating
spec:
  deploymentTemplate:
    spec:
      selector: {}
      template:
        spec:
          containers:
          - name: package-runtime
            image: ghcr.io/fnpipe/fnpipe:latest
            args: [serve, function-go-templating@v0.11.0]
            env:
            - {name: XDG_CACHE_HOME, value: /cache}
            resources:
              requests: {cpu: 100m, memory: 128Mi}
              limits: {memory: 2Gi}
            volumeMounts:
            - {name: cache, mountPath: /cache}
          volumes:
          - {name: cache, emptyDir: {}}
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-go-templating
spec:
  package: xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.11.0
  runtimeConfigRef:
    name: fnpipe-go-templating
