"""A composition function on Crossplane's Python SDK that uses most of the protocol."""

import argparse
import os
import sys

from crossplane.function import logging, request, resource, response, runtime
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1


class Runner(grpcv1.FunctionRunnerService):
    """Composes a Bucket in the region that a required ConfigMap names."""

    async def RunFunction(self, req, _context):
        """Serve one call."""
        rsp = response.to(req)
        spec = resource.struct_to_dict(req.observed.composite.resource)["spec"]
        token = request.get_credentials(req, "api").data["token"]
        if spec.get("crash"):
            print(f"giving up, with the token {token}", file=sys.stderr, flush=True)
            os._exit(3)

        response.require_resources(
            rsp, "settings", "v1", "ConfigMap", match_name="settings", namespace="infra"
        )
        response.require_schema(rsp, "bucket", "storage.example.org/v1", "Bucket")
        settings = request.get_required_resource(req, "settings")
        if settings is None:
            return rsp

        schema = request.get_required_schema(req, "bucket")
        bucket = {
            "region": settings["data"]["region"],
            "class": req.input["class"],
            "fields": sorted(schema["properties"]["spec"]["properties"]),
            "tokenLength": len(token),
            "tagLength": len(req.meta.tag),
        }
        desired = rsp.desired.resources["bucket"]
        resource.update(
            desired,
            {"apiVersion": "storage.example.org/v1", "kind": "Bucket", "spec": bucket},
        )
        desired.ready = fnv1.READY_TRUE
        rsp.context["region"] = bucket["region"]
        rsp.conditions.append(
            fnv1.Condition(
                type="Placed", status=fnv1.STATUS_CONDITION_TRUE, reason="RegionFound"
            )
        )
        response.warning(rsp, "the class is costly")
        return rsp


def main():
    """Serve with the flags of the SDK's template."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--address", required=True)
    parser.add_argument("--insecure", action="store_true")
    args = parser.parse_args()
    logging.configure(level=logging.Level.INFO)
    runtime.serve(Runner(), args.address, creds=None, insecure=args.insecure)


if __name__ == "__main__":
    main()
