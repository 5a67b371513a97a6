"""Composes resources."""

from crossplane.function import resource, response
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1


class Function(grpcv1.FunctionRunnerServiceServicer):
    """Serves every request."""

    async def RunFunction(
        self, req: fnv1.RunFunctionRequest, _context: object
    ) -> fnv1.RunFunctionResponse:
        """Add a ConfigMap to what the earlier steps composed."""
        rsp = response.to(req)
        composite = resource.struct_to_dict(req.observed.composite.resource)
        data = {"composite": composite["metadata"]["name"]}
        desired = rsp.desired.resources["settings"]
        resource.update(
            desired, {"apiVersion": "v1", "kind": "ConfigMap", "data": data}
        )
        desired.ready = fnv1.READY_TRUE
        return rsp
