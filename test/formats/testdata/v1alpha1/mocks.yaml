apiVersion: fnpipe.dev/v1alpha1
kind: Mocks
resources:
- match: {resourceName: db}
  status: {atProvider: {address: db.example.org, port: 5432}}
  connectionDetails: {password: not-a-secret}
  delay: 2
- match: {apiVersion: batch/v1, kind: Job, namespace: shop, name: migrate}
  ready: false
  failure: the table is locked
