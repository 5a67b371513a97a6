specVersion: 0.36.0
name: orders
runtime: go
registry: registry.example.com/shop
registryInsecure: true
image: registry.example.com/shop/orders:v1
namespace: shop
domain: example.com
deployer: knative
created: 2026-01-02T03:04:05Z
invoke: cloudevent
build:
  git: {url: "https://example.com/shop.git", revision: main, contextDir: orders}
  builder: pack
  builderImages: {pack: registry.example.com/builder:1}
  buildpacks: [registry.example.com/buildpack:1]
  buildEnvs: [{name: MODE, value: "{{ env:MODE }}"}]
  baseImage: registry.example.com/base:1
  pvcSize: 1Gi
  remoteStorageClass: fast
  volumes: [{hostPath: /srv/cache, path: /cache}]
run:
  volumes:
  - {secret: keys, path: /etc/keys}
  - {configMap: prices, path: /etc/prices}
  - {persistentVolumeClaim: {claimName: data, readOnly: true}, path: /data}
  - {emptyDir: {medium: Memory, sizeLimit: 64Mi}, path: /cache}
  envs:
  - {name: TOKEN, value: "{{ secret:api:token }}"}
  - value: "{{ configMap:settings }}"
  startTimeout: 1m30s
  kafka: {brokers: "kafka:9092", topic: orders, consumerGroup: shop}
deploy:
  namespace: shop
  image: registry.example.com/shop/orders:v1
  deployer: knative
  annotations: {division: retail}
  options:
    scale: {min: 0, max: 5, metric: rps, target: 2.5, utilization: 70}
    resources:
      requests: {cpu: 100m, memory: 64Mi}
      limits: {cpu: "1", memory: 256Mi, concurrency: 10}
  labels: [{key: example.com/team, value: payments}]
  healthEndpoints: {liveness: /live, readiness: /ready}
  serviceAccountName: orders
  imagePullSecret: registry
  subscriptions: [{source: default, filters: {type: order.paid}}]
  managementDisabled: true
