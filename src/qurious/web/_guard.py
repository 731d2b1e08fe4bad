"""Let in only this computer's browser, on the page that the printed link opened."""

import re
from secrets import compare_digest

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# Any port, since an SSH tunnel may change it. Any other name is a site that points here.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?")
_MOST_BYTES = 1 << 14


class Guard:
    """Checks the Host, the Origin, the token and the size of every request."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope))
        await (self._app if refusal is None else refusal)(scope, receive, send)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        headers, token = request.headers, request.query_params.get("token", "")
        if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
            return PlainTextResponse("The host must be 127.0.0.1 or localhost.", 403)
        if headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if not compare_digest(token.encode(errors="replace"), self._token):
            return PlainTextResponse("Open the whole link that `qurious label` printed last.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MOST_BYTES:
            return PlainTextResponse(f"A request must state a size under {_MOST_BYTES} bytes.", 413)
        return None
