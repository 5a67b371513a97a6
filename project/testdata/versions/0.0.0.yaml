# The first format has no version.
name: orders
namespace: shop
runtime: node
image: ""
imageDigest: ""
builder: example.com/builders/node:1
builders:
  default: example.com/builders/node:1
# Read by the handler.
envs:
- name: LEVEL # how much it logs
  value: debug
volumes: []
annotations: {}
options: {}
labels: []
owner: payments
