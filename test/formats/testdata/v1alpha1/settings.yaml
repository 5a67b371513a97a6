apiVersion: fnpipe.dev/v1alpha1
kind: Settings
prefer: newest
