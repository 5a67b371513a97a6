# The controller applies this while it manages anything. It is not in config/,
# because it must outlast "kubectl delete -k config/" and the controller itself.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: "$SYSTEM-in-use"
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: ["*"]
      resources: [customresourcedefinitions]
      operations: [DELETE]
    - apiGroups: [""]
      apiVersions: ["*"]
      resources: [namespaces]
      resourceNames: ["$SYSTEM", "$FUNCTIONS"]
      operations: [DELETE]
  variables:
  - name: annotations
    expression: oldObject.metadata.?annotations.orValue({})
  - name: ours
    expression: >-
      request.resource.resource == 'namespaces' || oldObject.spec.group == 'fnpipe.dev' ||
      'fnpipe.dev/definition' in variables.annotations
  validations:
  - expression: >-
      !variables.ours || variables.annotations[?'fnpipe.dev/release'].orValue('') == 'true'
    reason: Forbidden
    message: >-
      it is kept, because fnpipe still has definitions or Objects, and a new install
      resumes them. To remove it too, see docs/operating.md#uninstall
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: "$SYSTEM-in-use"
spec:
  policyName: "$SYSTEM-in-use"
  validationActions: [Deny]
