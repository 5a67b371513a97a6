specVersion: 0.36.0
name: orders
runtime: node
registry: example.com/shop
created: 2026-01-02T03:04:05.678+01:00
invoke: cloudevent
build:
  builder: host
run:
  startTimeout: 1m30s
  volumes:
  - emptyDir: {}
    path: /cache
  # Read by the handler.
  envs:
  - name: LEVEL # how much it logs
    value: debug
deploy:
  namespace: shop
  options:
    resources:
      limits:
        cpu: 1
  subscriptions:
  - source: default
    filters:
      type: order.paid
owner: payments
