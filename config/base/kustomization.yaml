resources:
- namespaces.yaml
