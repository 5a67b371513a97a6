specVersion: 0.35.0
name: orders
runtime: node
run:
  volumes:
  - presistentVolumeClaim:
      claimName: data
    path: /data
  # Read by the handler.
  envs:
  - name: LEVEL # how much it logs
    value: debug
deploy:
  namespace: shop
owner: payments
