resources:
- builtins.yaml
