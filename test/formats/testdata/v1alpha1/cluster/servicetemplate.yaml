apiVersion: fnpipe.dev/v1alpha1
kind: ServiceTemplate
metadata: {name: base-service-template}
template:
  metadata: {annotations: {mesh: "on"}}
  spec: {type: ClusterIP}
