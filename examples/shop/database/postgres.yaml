# Another team's file, with another indent. New lines follow it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
    name: database
spec:
    serviceName: database
    selector:
        matchLabels:
            app.kubernetes.io/name: database
    template:
        metadata:
            labels:
                app.kubernetes.io/name: database
        spec:
            containers:
                - name: postgres
                  image: postgres:17
                  envFrom:
                      - secretRef: {name: database}
                  resources:
                      limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
    name: database
spec:
    clusterIP: None
    selector:
        app.kubernetes.io/name: database
    ports: [{port: 5432}]
