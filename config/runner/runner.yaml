apiVersion: apps/v1
kind: Deployment
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: fnpipe-runner
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fnpipe-runner
      annotations:
        fnpipe.dev/wrapper-image: ghcr.io/fnpipe/fnpipe-wrapper:latest
    spec:
      serviceAccountName: fnpipe-runner
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: runner
        image: ghcr.io/fnpipe/fnpipe-cluster:latest
        args:
        - runner
        - --namespace=fnpipe-system
        - --pod-namespace=fnpipe-functions
        - --wrapper-image=$(WRAPPER_IMAGE)
        env:
        - name: WRAPPER_IMAGE
          valueFrom:
            fieldRef:
              fieldPath: metadata.annotations['fnpipe.dev/wrapper-image']
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: XDG_CACHE_HOME
          value: /tmp/cache
        ports:
        - name: grpc
          containerPort: 9443
        - name: metrics
          containerPort: 9464
        readinessProbe:
          httpGet:
            port: metrics
            path: /readyz
          periodSeconds: 2
          timeoutSeconds: 5
        livenessProbe:
          httpGet:
            port: metrics
            path: /healthz
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            memory: 4Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: tmp
          mountPath: /tmp
      volumes:
      - name: tmp
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
spec:
  selector:
    app.kubernetes.io/name: fnpipe-runner
  ports:
  - name: grpc
    port: 9443
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fnpipe-runner
---
# The runner fills in its key here and its ca.crt below, so it needs no right to create either.
apiVersion: v1
kind: Secret
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: fnpipe-runner
  namespace: fnpipe-system
---
apiVersion: v1
kind: Service
metadata:
  name: fnpipe-runner-metrics
  namespace: fnpipe-system
  labels:
    app.kubernetes.io/name: fnpipe-runner
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: fnpipe-runner
  ports:
  - name: metrics
    port: 9464
