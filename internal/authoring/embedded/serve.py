"""Serves the function compose(req, rsp) of the main.py in a folder."""

import argparse
import importlib
import inspect
import sys
import types

from crossplane.function import logging, response, runtime
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1


class Runner(grpcv1.FunctionRunnerService):
    """Calls compose with each request, and a response to fill in."""

    def __init__(self, compose):
        self.compose = compose

    async def RunFunction(self, req, _):
        rsp = response.to(req)
        result = self.compose(req, rsp)
        if inspect.isawaitable(result):
            await result
        return rsp


def cli() -> None:
    """Load the folder as a package, so that its relative imports work."""
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("--address", required=True)
    parser.add_argument("--insecure", action="store_true")
    args = parser.parse_args()
    package = sys.modules["embedded"] = types.ModuleType("embedded")
    package.__path__ = [args.folder]
    logging.configure(level=logging.Level.INFO)
    compose = importlib.import_module("embedded.main").compose
    runtime.serve(Runner(compose), args.address, creds=None, insecure=args.insecure)
