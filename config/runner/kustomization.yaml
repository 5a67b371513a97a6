resources:
- runner.yaml
- rbac.yaml
- callers.yaml
- network.yaml
# So that "images" in an overlay also renames the wrapper's image.
configurations:
- images.yaml
