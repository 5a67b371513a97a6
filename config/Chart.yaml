# This folder is a Helm chart too. Its templates read the manifests that kustomize does.
apiVersion: v2
name: fnpipe
description: fnpipe's controller of composite resources and Objects, and its runner of functions
type: application
version: 0.1.0
appVersion: latest
kubeVersion: ">=1.30.0-0"
home: https://github.com/fnpipe/fnpipe
