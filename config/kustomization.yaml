# kubectl apply -k config/
#
# The end-to-end tests install several copies of this by replacing the two namespaces'
# names, so the name of anything cluster-scoped, other than a CRD, starts with "fnpipe-system".
resources:
- crd
- base
- runner
- controller
