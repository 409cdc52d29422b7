"""Let no one in but the browser that karar opened, as Jupyter does.

A random token in the first address is traded for a cookie. A change needs a second token, which
only karar's own pages hold. The host must be this machine, against DNS rebinding.
"""

import secrets
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from karar.app.rendering import language_of, rendered
from karar.messages import language

HOST = "127.0.0.1"
XSRF_HEADER = "X-Karar-Token"
_HEADERS = {
    # Tables and pictures have a few styles of their own, so that they keep them when copied.
    "Content-Security-Policy": "default-src 'self'; style-src-attr 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Keys:
    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    xsrf: str = field(default_factory=lambda: secrets.token_urlsafe(32))

    @property
    def cookie(self) -> str:
        return f"karar-{self.port}"

    def address(self, path: str = "/") -> str:
        return f"http://{HOST}:{self.port}{path}?token={self.token}"


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    keys: Keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Any) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (self._answer(Request(scope)) or self.app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """None if the request may pass."""
        keys, headers, is_read = self.keys, request.headers, request.method in ("GET", "HEAD")
        if headers.get("host") not in [f"{host}:{keys.port}" for host in (HOST, "localhost")]:
            return Response(status_code=403)
        if is_read and request.url.path.startswith("/static/"):
            return None
        if is_read and _same(request.query_params.get("token"), keys.token):
            rest = urlencode(
                [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
            )
            path = "/" + request.scope["raw_path"].decode("latin-1").lstrip("/\\")
            response = RedirectResponse(f"{path}?{rest}".removesuffix("?"), 303)
            # Lax, since the browser comes from a file, and would hold back a strict cookie.
            response.set_cookie(keys.cookie, keys.token, httponly=True, samesite="lax")
            return response
        own = f"http://{headers['host']}"
        may_change = (
            _same(headers.get(XSRF_HEADER), keys.xsrf) and headers.get("origin", own) == own
        )
        if _same(request.cookies.get(keys.cookie), keys.token) and (is_read or may_change):
            return None
        with language(language_of(request)):
            return rendered("denied.html", 403, xsrf="")
