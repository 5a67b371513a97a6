"""Starts a function: launch.py KIND PROJECT [ARGUMENT...].

fnpipe writes this file anew for every build.
"""

import contextlib
import functools
import importlib
import site
import sys
from pathlib import Path
from typing import Any

# gRPC refuses a status over 8 KiB, and may spell a byte with three.
MAX_STATUS = 2500


def describe(error: Exception) -> str:
    """Return an error's traceback, without the frame here that caught it."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    traceback = importlib.import_module("traceback")  # which would slow each start
    return "".join(traceback.format_exception(type(error), error, frames))


def logging_errors(handle: Any) -> Any:
    """Log the traceback that the CloudEvents middleware drops."""

    @functools.wraps(handle)
    async def logged(*args: Any) -> Any:
        try:
            return await handle(*args)
        except Exception as error:
            sys.stderr.write(describe(error))
            raise

    return logged


def answering_errors(handle: Any) -> Any:
    """Log the traceback and answer 500, which the HTTP middleware breaks off."""

    @functools.wraps(handle)
    async def answered(scope: Any, receive: Any, send: Any) -> None:
        started = False

        async def noting(message: Any) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await handle(scope, receive, noting)
        except Exception as error:
            if started:
                raise  # which the server logs, and only a broken reply can tell
            sys.stderr.write(describe(error))
            headers = [(b"content-type", b"text/plain")]
            body = b"the function failed, and its log has the traceback\n"
            await send(
                {"type": "http.response.start", "status": 500, "headers": headers}
            )
            await send({"type": "http.response.body", "body": body})

    return answered


def wrapped(handler: Any, wrap: Any) -> Any:
    """Wrap a package's new or handle, whose name the middleware goes by."""
    if handler.__name__ != "new":
        return wrap(handler)

    def new() -> Any:
        function = handler()
        # It may lack handle, which the middleware tells of, or be frozen.
        with contextlib.suppress(AttributeError):
            function.handle = wrap(function.handle)
        return function

    return new


def report_errors_over_grpc() -> None:
    """Put the traceback in the status of a call that fails, which the SDK drops."""
    try:
        grpc = importlib.import_module("grpc")
    except ImportError:
        return
    inspect = importlib.import_module("inspect")

    async def intercept_service(_: Any, proceed: Any, details: Any) -> Any:
        handler = await proceed(details)
        if handler is None or not inspect.iscoroutinefunction(handler.unary_unary):
            return handler

        async def call(request: Any, context: Any) -> Any:
            try:
                return await handler.unary_unary(request, context)
            except grpc.aio.AbortError:
                raise
            except Exception as error:  # noqa: BLE001
                end = describe(error).rstrip().encode(errors="replace")[-MAX_STATUS:]
                text = end.decode(errors="ignore")
                return await context.abort(grpc.StatusCode.UNKNOWN, text)

        return grpc.unary_unary_rpc_method_handler(
            call, handler.request_deserializer, handler.response_serializer
        )

    methods = {"intercept_service": intercept_service}
    interceptor = type("Tracebacks", (grpc.aio.ServerInterceptor,), methods)()
    grpc.aio.server = functools.partial(grpc.aio.server, interceptors=[interceptor])


def main() -> None:
    """Load the project's package, and hand it to what its kind needs."""
    kind, project = sys.argv[1], Path(sys.argv[2]).resolve()
    sys.argv[:3] = ["function"]
    # An image has the dependencies beside this file. Elsewhere they are installed.
    packages = Path(__file__).resolve().with_name("site-packages")
    sys.path[:0] = [str(project), str(project / "src"), str(packages)]
    site.addsitedir(str(packages))

    if kind == "composition":
        report_errors_over_grpc()
    if kind in ("krm", "composition"):
        sys.exit(importlib.import_module("function.main").cli())
    package = importlib.import_module("function")
    handler = getattr(package, "new", None) or getattr(package, "handle", None)
    if handler is None:
        sys.exit("the package `function` must export new or handle")
    wrap = answering_errors if kind == "http" else logging_errors
    importlib.import_module(f"func_python.{kind}").serve(wrapped(handler, wrap))


if __name__ == "__main__":
    main()
