apiVersion: apps/v1
kind: Deployment
metadata:
  name: fnpipe-controller
  namespace: fnpipe-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: fnpipe-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fnpipe-controller
    spec:
      serviceAccountName: fnpipe-controller
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        image: ghcr.io/fnpipe/fnpipe-cluster:latest
        args:
        - controller
        - --namespace=fnpipe-system
        - --function-namespace=fnpipe-functions
        - --runner=fnpipe-runner.fnpipe-system.svc:9443
        env:
        - name: XDG_CACHE_HOME
          value: /cache
        ports:
        - name: metrics
          containerPort: 9464
        - name: health
          containerPort: 8081
        readinessProbe:
          httpGet:
            port: health
            path: /readyz
          periodSeconds: 2
          timeoutSeconds: 5
        livenessProbe:
          httpGet:
            port: health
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
        - name: runner
          mountPath: /var/run/secrets/fnpipe.dev/runner
          readOnly: true
        - name: cache
          mountPath: /cache
      volumes:
      - name: cache
        emptyDir: {}
      - name: runner
        projected:
          sources:
          - serviceAccountToken:
              audience: fnpipe-runner
              path: token
          - configMap:
              name: fnpipe-runner
              optional: true
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fnpipe-controller
  namespace: fnpipe-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: fnpipe-controller
---
apiVersion: v1
kind: Service
metadata:
  name: fnpipe-controller-metrics
  namespace: fnpipe-system
  labels:
    app.kubernetes.io/name: fnpipe-controller
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: fnpipe-controller
  ports:
  - name: metrics
    port: 9464
