# A transformer that runs the pipeline of the package in the folder "pipeline", beside the kustomization.
# Copy it there, and list it under "transformers".
apiVersion: fnpipe.dev/v1alpha1
kind: KustomizeTransformer
metadata:
  name: pipeline
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: fnpipe
        args: [render, pipeline, --input=-, --for-apply, --output=stdout]
