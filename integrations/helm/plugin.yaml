# Helm 4 takes a post-renderer only as a plugin. Helm 3 takes the script beside this file.
apiVersion: v1
type: postrenderer/v1
name: fnpipe
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: fnpipe
    args: [render, --input=-, --for-apply]
