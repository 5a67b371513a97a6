import asyncio

from crossplane.function import resource
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.func import Function


def test_composes():
    req = fnv1.RunFunctionRequest()
    resource.update(req.observed.composite, {"metadata": {"name": "shop"}})
    rsp = asyncio.run(Function().RunFunction(req, None))
    assert rsp.desired.resources["settings"].resource["data"]["composite"] == "shop"
