# It has no "discover", so it takes over no Application that has not named it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: fnpipe
spec:
  generate:
    command: [/fnpipe]
    args: [render, --for-apply]
