"""The workbench's routes, and who may use them.

Any page in the user's browser can send requests to 127.0.0.1, and any user of the machine can. So
each request needs the key, and must name this server as its Host and as its Origin.
"""

from __future__ import annotations

import json
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from netgraph.fields import field
from netgraph.visual.workbench import downloads
from netgraph.visual.workbench.editor_page import editor_page
from netgraph.visual.workbench.session import Session

MAX_EDIT, MAX_UPLOAD = 200_000, 20_000_000  # Bytes.
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # The address holds the key.
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
        "img-src data: blob:; connect-src 'self'; form-action 'none'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
}
Handler = Callable[[Request], Awaitable[Response]]


class _TooLarge(ValueError):
    pass


def application(session: Session, key: str, port: int) -> Starlette:
    """The handlers never wait while they change the session, so edits come one at a time."""
    hosts = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]

    def guarded(handler: Handler) -> Handler:
        async def endpoint(request: Request) -> Response:
            host, given = request.headers.get("host"), request.query_params.get("key", "")
            is_local = host in hosts and request.headers.get("origin") in (None, f"http://{host}")
            if not (is_local and secrets.compare_digest(given.encode(), key.encode())):
                advice = "Open the whole address that netgraph printed, with its key."
                return PlainTextResponse(advice, 403, _HEADERS)
            try:
                response = await handler(request)
            except (ValueError, TypeError, ArithmeticError, LookupError, RecursionError) as error:
                words = str(error.args[0] if isinstance(error, KeyError) else error)
                offer = {"offer": error.offer} if hasattr(error, "offer") else {}
                response = _json({"error": words} | offer, 413 if type(error) is _TooLarge else 422)
            response.headers.update(_HEADERS)
            return response

        return endpoint

    def conflict() -> Response:
        words = "The network was changed in another tab, so this edit was not made."
        return _json({"error": words, "state": session.state()}, 409)

    async def page(_: Request) -> Response:
        return HTMLResponse(editor_page())

    async def state(request: Request) -> Response:
        is_current = request.query_params.get("revision") == str(session.revision)
        return Response(status_code=204) if is_current else _json(session.state())

    async def edit(request: Request) -> Response:
        asked = json.loads(await _body(request, MAX_EDIT))
        if field(asked, "revision", int) != session.revision:
            return conflict()
        session.edit(asked)
        if asked["action"] == "weights":  # The page has them already.
            return _json({"revision": session.revision, "saved": session.autosave.sentence})
        return _json(session.pictures() if asked.get("onlyPictures") else session.state())

    async def upload(request: Request) -> Response:
        content, query = await _body(request, MAX_UPLOAD), request.query_params
        if query.get("revision") != str(session.revision):
            return conflict()
        session.upload(query.get("kind", ""), query.get("name", "the file"), content)
        return _json(session.state())

    async def download(request: Request) -> Response:
        if (name := request.path_params["name"]) not in downloads.NAMES:
            return _json({"error": f"choose from {', '.join(downloads.NAMES)}"}, 404)
        content = downloads.download(name, session.net, session.data, session.work.loss)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, 200, headers, "application/octet-stream")

    reading = {"/": page, "/state": state, "/download/{name}": download}
    routes = [Route(path, guarded(handler)) for path, handler in reading.items()]
    routes += [Route(f"/{f.__name__}", guarded(f), methods=["POST"]) for f in (edit, upload)]
    return Starlette(routes=routes)


async def _body(request: Request, limit: int) -> bytes:
    content = bytearray()
    refusal = _TooLarge(f"that is larger than the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            raise refusal
    return bytes(content)


def _json(content: Any, status: int = 200) -> Response:
    # As ASCII, even a name that UTF-8 cannot hold gets through.
    return Response(json.dumps(content), status, media_type="application/json")
