specVersion: 0.25.0
name: orders
namespace: shop
runtime: node
builder: s2i
buildpacks:
  - example.com/packs/node
buildEnvs:
  - name: MODE
    value: release
volumes:
  - secret: keys
    path: /etc/keys
# Read by the handler.
envs:
  - name: LEVEL # how much it logs
    value: debug
annotations:
  division: retail
options:
  scale:
    min: 1
labels:
  - key: team
    value: payments
healthEndpoints:
  readiness: /ready
owner: payments
