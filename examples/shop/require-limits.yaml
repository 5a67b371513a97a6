apiVersion: fn.kpt.dev/v1alpha1
kind: StarlarkRun
metadata:
  name: require-limits
  annotations:
    config.kubernetes.io/local-config: "true"
source: |
  for r in ctx.resource_list["items"]:
    if r["kind"] in ("Deployment", "StatefulSet"):
      for c in r["spec"]["template"]["spec"]["containers"]:
        if "memory" not in c.get("resources", {}).get("limits", {}):
          fail("container %s of %s has no memory limit" % (c["name"], r["metadata"]["name"]))
