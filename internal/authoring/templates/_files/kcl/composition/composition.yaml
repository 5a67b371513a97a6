apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: FUNCTION_NAME
spec:
  compositeTypeRef:
    apiVersion: example.org/v1
    kind: App
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        # For a cluster, put the program itself here, or its oci:// address.
        source: ./
