"""Who may see the dashboard, and who may acknowledge."""

import secrets

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shaftline.monitor.fields import is_loopback

# A page of another site cannot send a header of its own choosing without a permission that is never given.
OWN_PAGE_HEADER = "x-shaftline"
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


class Guard:
    """Stands before every route."""

    def __init__(self, app: ASGIApp, *, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refused = _refusal(Request(scope), self._token)
        answer = JSONResponse({"detail": refused[1]}, refused[0]) if refused else self._app
        await answer(scope, receive, send_with_headers)


def _refusal(request: Request, token: str) -> tuple[int, str] | None:
    """The status and the reason, if the request is refused. No cookie is ever used, so none can be borrowed."""
    headers = request.headers
    if token:
        given = headers.get("authorization", "").removeprefix("Bearer ")
        guarded = request.scope["path"].startswith(("/api", "/metrics"))
        if guarded and not secrets.compare_digest(given.encode(), token.encode()):
            return 401, "Give the token from the monitor's settings."
    elif not is_loopback(_host_name(headers.get("host", ""))):  # a site can point its own name at 127.0.0.1
        return 403, "Without a token in its settings, the monitor answers only to localhost."
    if request.method not in ("GET", "HEAD"):
        own = headers.get("host", "")
        if OWN_PAGE_HEADER not in headers or headers.get("origin", f"//{own}").partition("//")[2] != own:
            return 403, f"Acknowledge from the dashboard's own page, or send the header {OWN_PAGE_HEADER}."
    return None


def _host_name(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
