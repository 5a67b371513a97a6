apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: "FUNCTION_NAME"
  annotations:
    # fnpipe runs the project in this folder, as it is now. A cluster runs the package.
    fnpipe.dev/folder: ..
spec:
  package: registry.example.com/FUNCTION_NAME:latest
