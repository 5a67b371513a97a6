version: 0.23.0
name: orders
namespace: shop
runtime: node
build: git
git:
  url: https://example.com/shop.git
  contextDir: orders
builderImages:
  s2i: example.com/builders/s2i:1
# Read by the handler.
envs:
- name: LEVEL # how much it logs
  value: debug
created: 2022-05-01T00:00:00Z
invocation:
  format: cloudevent
owner: payments
