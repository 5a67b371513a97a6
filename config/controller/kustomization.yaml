resources:
- controller.yaml
- rbac.yaml
