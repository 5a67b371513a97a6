resources:
- fnpipe.dev_compositeresourcedefinitions.yaml
- fnpipe.dev_compositions.yaml
- fnpipe.dev_environmentconfigs.yaml
- fnpipe.dev_functionconfigs.yaml
- fnpipe.dev_functions.yaml
- fnpipe.dev_servicetemplates.yaml
