images:
- kind: Deployment
  path: spec/template/metadata/annotations/fnpipe.dev\/wrapper-image
