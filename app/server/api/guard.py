"""Access control for the server: its token, the checks of Host and Origin, and the limits on a request's size."""

import hmac
import ipaddress
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slicewise.app.server.api.errors import error_response
from slicewise.optimizer.errors import InputError

PROBLEM_BYTES, JSON_BYTES = 2**24, 2**20
_SHORTEST_TOKEN = 16
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


@dataclass(frozen=True)
class Access:
    """Which requests the server accepts."""

    token: str | None
    names: frozenset[str]  # allowed in the Host header, beside loopback
    any_address: bool  # whether any numeric address is allowed too; DNS rebinding works only with names

    @classmethod
    def of(cls, host: str, token: str | None, names: Sequence[str], *, protected: bool) -> "Access":
        """Checks the operator's options. `protected` says that TLS or a private network hides the token."""
        public = not _is_loopback(host)
        if (public or names) and not token:
            raise InputError(
                "a server that other machines can reach needs a token: set SLICEWISE_TOKEN or --token-file"
            )
        if token and not (len(token) >= _SHORTEST_TOKEN and token.isascii() and token.isprintable()):
            raise InputError(
                f"the token must have {_SHORTEST_TOKEN} or more ASCII characters; try `openssl rand -hex 16`"
            )
        if public and not protected:
            raise InputError(
                f"on {host} the token would cross the network in clear: give --tls-cert FILE, "
                "or --plain-http behind a TLS proxy or on a private network"
            )
        own = [host, socket.gethostname()] if public else []
        return cls(token, frozenset(name.lower() for name in (*names, *own)), public)

    def refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        """Returns the status and message with which to refuse a request, or None to accept it."""
        place = headers.get("host", "").lower()
        host = place.rpartition(":")[0] if ":" in place and not place.endswith("]") else place
        if not (_is_loopback(host) or host in self.names or (self.any_address and _address(host))):
            return 403, "the Host header names another server; the operator can add it with --allow-host"
        # A TLS proxy may stand before a plain server, but a plain page is never an HTTPS server's own.
        origins = f"https://{place}", f"{scope['scheme']}://{place}"
        if headers.get("origin", origins[0]).lower() not in origins:
            return 403, "the request comes from another site"
        if not scope["path"].startswith(("/api/", "/metrics")):
            return None
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return 403, "the request comes from another site"
        given = headers.get("authorization", "").encode("latin-1")
        if self.token and not hmac.compare_digest(given, f"Bearer {self.token}".encode()):
            return 401, "send the server's token as `Authorization: Bearer TOKEN`"
        return None


class Guard:
    """ASGI middleware that enforces `access` and the size limits, and adds the security headers."""

    def __init__(self, app: ASGIApp, access: Access, upload_bytes: int) -> None:
        self._app, self._access, self._upload_bytes = app, access, upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path = Headers(scope=scope), scope["path"]
        received = 0
        usual_limit = PROBLEM_BYTES if path.endswith("/schedule") else JSON_BYTES
        limit = self._upload_bytes if path == "/api/v1/problems" else usual_limit
        too_large = 413, f"the body may have {limit} bytes"
        refusal = self._access.refusal(scope, headers) or (int(headers.get("content-length", 0)) > limit and too_large)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(*too_large)
            return message

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else None
            return await error_response(*refusal, challenge)(scope, receive, secured)
        return await self._app(scope, counted, secured)
