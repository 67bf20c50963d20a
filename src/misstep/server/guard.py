"""What is refused before any route sees it: a missing key, too large a body, a shutdown."""

import asyncio
from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Guard:
    def __init__(self, app: ASGIApp, key: str | None, max_bytes: int) -> None:
        self._app, self._key, self._max_bytes = app, key, max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        scheme, _, key = headers.get("authorization", "").partition(" ")
        admitted = not self._key or (
            scheme.lower() == "bearer" and compare_digest(key.encode(), self._key.encode())
        )
        if not admitted and scope["path"] != "/health":
            refusal = JSONResponse(
                {"detail": "A bearer key is needed."}, 401, {"WWW-Authenticate": "Bearer"}
            )
            return await refusal(scope, receive, send)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(received, int(headers.get("content-length", 0))) > self._max_bytes:
                raise HTTPException(
                    413, f"The body is too large: the limit is {self._max_bytes:,} bytes."
                )
            return message

        try:
            return await self._app(scope, counted, send)
        except asyncio.CancelledError:
            # Uvicorn cancels what is unfinished when its time to shut down is over.
            refusal = JSONResponse({"detail": "The server is shutting down."}, 503)
            return await refusal(scope, receive, send)
