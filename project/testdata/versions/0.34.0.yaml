specVersion: 0.34.0
name: orders
runtime: node
invocation:
  format: cloudevent
build:
  builder: pack
  buildEnvs: []
run:
  # Read by the handler.
  envs:
  - name: LEVEL # how much it logs
    value: debug
deploy:
  namespace: shop
owner: payments
