# A JSON patch, since a merge would make the sidecar the pod's first container.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: fnpipe
    image: fnpipe
    command: [/var/run/argocd/argocd-cmp-server]
    env:
    - {name: HOME, value: /tmp}
    securityContext:
      runAsNonRoot: true
      runAsUser: 999
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    volumeMounts:
    - {name: var-files, mountPath: /var/run/argocd}
    - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
    - {name: fnpipe-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml}
    - {name: fnpipe-tmp, mountPath: /tmp}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: fnpipe-plugin, configMap: {name: fnpipe-plugin}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: fnpipe-tmp, emptyDir: {}}
