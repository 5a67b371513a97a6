# Service NUMBER
apiVersion: apps/v1
kind: Deployment
metadata:
  name: svc-NUMBER
  namespace: example
  labels:
    app: svc-NUMBER
spec:
  replicas: 1 # kpt-set: ${replicas}
  selector:
    matchLabels:
      app: svc-NUMBER
  template:
    metadata:
      labels:
        app: svc-NUMBER
    spec:
      serviceAccountName: svc-NUMBER
      containers:
      - name: main
        image: nginx:1.25
        args: ["--port", "8080"]
        env:
        - name: MODE
          value: dev # kpt-set: ${mode}
        ports:
        - containerPort: 8080
        resources:
          limits:
            cpu: 500m
            memory: 256Mi
---
apiVersion: v1
kind: Service
metadata:
  name: svc-NUMBER
  namespace: example
spec:
  selector:
    app: svc-NUMBER
  ports:
  - port: 80
    targetPort: 8080
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: svc-NUMBER
  namespace: example
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: svc-NUMBER
  namespace: example
data:
  app.conf: |
    listen 8080
    workers 4
