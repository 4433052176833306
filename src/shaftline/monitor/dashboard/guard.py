"""Who may see the dashboard, and who may acknowledge."""

import secrets

from fastapi import Request

from shaftline.monitor.fields import is_loopback

# A page of another site cannot send a header of its own choosing without a permission that is never given.
OWN_PAGE_HEADER = "x-shaftline"
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}


def refusal(request: Request, token: str) -> tuple[int, str] | None:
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
