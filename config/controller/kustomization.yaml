resources:
- controller.yaml
- rbac.yaml
- objects.yaml
