apiVersion: example.org/v1
kind: App
metadata:
  name: shop
  namespace: default
spec: {}
