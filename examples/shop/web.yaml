apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels: &web
    app.kubernetes.io/name: web

spec:
  replicas: 1 # kpt-set: ${replicas}
  selector:
    matchLabels: *web
  template:
    metadata:
      labels: *web
    spec:
      containers:
      - name: web
        image: registry.example.com/shop/web:2.3.1
        args: ["--port", "8080", "--database", "database:5432"]
        ports: [{containerPort: 8080}]
        resources:
          limits:
            cpu: 500m       # measured at peak
            memory: 256Mi   # twice the working set
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  selector:
    app.kubernetes.io/name: web
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: shop
spec:
  rules:
  - host: dev.shop.example.com # kpt-set: ${env}.shop.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service: {name: web, port: {number: 80}}
