# compose returns the resources of a composite resource.
compose = lambda xr: any -> [any] {
    [{
        apiVersion = "v1"
        kind = "ConfigMap"
        metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "config"}
        data.name = xr.metadata.name
    }]
}

# A test has no params.
_params = option("params")

items = compose(_params.oxr) if _params else []
