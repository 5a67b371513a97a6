version: 0.19.0
name: orders
namespace: shop
runtime: node
build: local
git: {}
builder: gcr.io/paketo-buildpacks/builder:base
builders: {}
# Read by the handler.
envs:
- name: LEVEL # how much it logs
  value: debug
created: 2021-11-16T10:00:00.5+01:00
invocation:
  format: http
owner: payments
