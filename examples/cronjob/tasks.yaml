apiVersion: tasks.example.org/v1
kind: ScheduledTask
metadata:
  name: backup
  namespace: default
spec:
  schedule: "* * * * *"
  image: busybox
  command: [sh, -c, echo saved]
---
apiVersion: tasks.example.org/v1
kind: ScheduledTask
metadata:
  name: broken
  namespace: default
spec:
  schedule: "* * * * *"
  image: busybox
  command: [sh, -c, exit 1]
