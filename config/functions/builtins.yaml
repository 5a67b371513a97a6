# Written by "make generate".
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: apply-replacements
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: apply-replacements
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.1.1, v0.1.5]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: apply-setters
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: apply-setters
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.1.1, v0.2.0, v0.2.1, v0.2.2]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: ensure-name-substring
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: ensure-name-substring
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.2.0, v0.2.1]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: search-replace
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: search-replace
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.2.0, v0.2.1]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: set-annotations
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: set-annotations
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.1.4, v0.1.5]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: set-image
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: set-image
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.1.1, v0.2.2]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: set-labels
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: set-labels
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.2.0, v0.2.1, v0.2.2, v0.2.3, v0.2.4]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: set-namespace
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: set-namespace
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.4.1, v0.4.5]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: starlark
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: starlark
  protocol: krm
  prefixes:
  - ghcr.io/kptdev/krm-functions-catalog
  - gcr.io/kpt-fn
  goExecutor:
    tags: [v0.3.0, v0.4.0, v0.4.1, v0.4.2, v0.4.3, v0.5.0, v0.5.5]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: gen-pkg-context
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: gen-pkg-context
  protocol: krm
  prefixes:
  - builtins
  goExecutor:
    tags: [v1.0.0]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: function-auto-ready
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: function-auto-ready
  protocol: composition
  prefixes:
  - xpkg.crossplane.io/crossplane-contrib
  - xpkg.upbound.io/crossplane-contrib
  - ghcr.io/crossplane-contrib
  goExecutor:
    tags: [v0.2.1, v0.3.0, v0.4.0, v0.4.1, v0.4.2, v0.5.0, v0.5.1, v0.5.2, v0.6.0, v0.6.1, v0.6.2, v0.6.3, v0.6.4, v0.6.5, v0.6.6, v0.6.7, v0.7.0]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: function-environment-configs
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: function-environment-configs
  protocol: composition
  prefixes:
  - xpkg.crossplane.io/crossplane-contrib
  - xpkg.upbound.io/crossplane-contrib
  - ghcr.io/crossplane-contrib
  goExecutor:
    tags: [v0.0.3, v0.0.4, v0.0.5, v0.0.6, v0.0.7, v0.1.0, v0.2.0, v0.3.0, v0.4.0, v0.5.0, v0.6.0, v0.7.0, v0.7.1]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: function-extra-resources
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: function-extra-resources
  protocol: composition
  prefixes:
  - xpkg.crossplane.io/crossplane-contrib
  - xpkg.upbound.io/crossplane-contrib
  - ghcr.io/crossplane-contrib
  goExecutor:
    tags: [v0.0.1, v0.0.2, v0.0.3, v0.1.0, v0.2.0, v0.3.0]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: function-go-templating
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: function-go-templating
  protocol: composition
  prefixes:
  - xpkg.crossplane.io/crossplane-contrib
  - xpkg.upbound.io/crossplane-contrib
  - ghcr.io/crossplane-contrib
  goExecutor:
    tags: [v0.4.1, v0.5.0, v0.6.0, v0.7.0, v0.8.0, v0.9.0, v0.9.1, v0.9.2, v0.10.0, v0.10.1, v0.11.0, v0.11.1, v0.11.2, v0.11.3, v0.11.4, v0.11.5, v0.11.6, v0.11.7, v0.11.8, v0.11.9, v0.12.0, v0.12.1, v0.12.2]
---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: function-patch-and-transform
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: function-patch-and-transform
  protocol: composition
  prefixes:
  - xpkg.crossplane.io/crossplane-contrib
  - xpkg.upbound.io/crossplane-contrib
  - ghcr.io/crossplane-contrib
  goExecutor:
    tags: [v0.1.4, v0.2.0, v0.2.1, v0.3.0, v0.4.0, v0.5.0, v0.6.0, v0.7.0, v0.8.0, v0.8.1, v0.8.2, v0.9.0, v0.9.1, v0.9.2, v0.9.3, v0.10.0, v0.10.1, v0.10.2, v0.10.3, v0.10.4, v0.10.5, v0.10.6, v0.10.7, v0.10.8]
