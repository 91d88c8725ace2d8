"""The server around the pages: whom it answers, which store it opens, and demo mode."""

import os
import re
import secrets
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.api import offers
from engine.api.warming import open_store, warm
from engine.api.workspace import Workspace
from engine.errors import Refusal

LOOPBACK = ("localhost", "127.0.0.1", "::1")
VISITOR_COOKIE = "synthscope_visitor"
REMEMBERED_SECONDS = 180 * 24 * 3600
# Whatever a user's text might smuggle into a page, the browser can fetch nothing from elsewhere.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
)

# Past this size Starlette moves an upload to a temporary file; 0 is never. Streamlit itself stops
# an upload at its own limit.
MultiPartParser.spool_max_size = 0


def is_public() -> bool:
    return st.get_option("server.address") not in LOOPBACK


def is_demo() -> bool:
    """Tell whether demo mode was asked for, or is forced by listening beyond loopback."""
    return bool(os.environ.get("SYNTHSCOPE_DEMO")) or is_public()


def is_offered(table: str) -> bool:
    return offers.is_offered(table, is_demo=is_demo())


def workspace() -> Workspace:
    return Workspace(open_store(demo=is_demo()), _visitor())


def wake_runner() -> None:
    warm(demo=is_demo(), dashboard=True)


def _visitor() -> str | None:
    """Tell, in demo mode, who this browser is. Otherwise there is one user, who owns every run."""
    if not is_demo():
        return None
    return st.context.cookies.get(VISITOR_COOKIE) or st.session_state.setdefault(
        VISITOR_COOKIE, secrets.token_hex(16)
    )


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # Each page says so if the store cannot be used.
    with suppress(Refusal):
        wake_runner()
    url = f"http://{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}"
    print(f"Synthscope is at {url}. Ctrl-C closes it; runs go on.", flush=True)
    # Streamlit opens a browser for a plain script, but not for an App.
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield


class Gate:
    """Turns away other host names (DNS rebinding) and other sites' pages.

    Streamlit checks the WebSocket alone, and meets a foreign origin by asking an outside service
    for this machine's address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = HTTPConnection(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = CONTENT_POLICY
                is_page = headers.get("content-type", "").startswith("text/html")
                if is_page and is_demo():
                    # A school's proxy must not hand one student's cookie to the next.
                    headers["Cache-Control"] = "no-store"
                    headers.append("Set-Cookie", _renewed(request.cookies.get(VISITOR_COOKIE, "")))
            await send(message)

        if _is_welcome(request):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("Synthscope answers local requests only.", 400)(
                scope, receive, send
            )


def _renewed(visitor: str) -> str:
    """Spell a cookie that outlasts the browser's closing, for a known visitor or a new one."""
    token = visitor if re.fullmatch("[0-9a-f]{32}", visitor) else secrets.token_hex(16)
    return f"{VISITOR_COOKIE}={token}; Max-Age={REMEMBERED_SECONDS}; Path=/; HttpOnly; SameSite=Lax"


def _is_welcome(request: HTTPConnection) -> bool:
    host = request.headers.get("host", "")
    try:
        is_known = is_public() or urlsplit(f"//{host}").hostname in LOOPBACK
        return is_known and urlsplit(request.headers.get("origin", f"//{host}")).netloc == host
    except ValueError:
        return False


MIDDLEWARE = [Middleware(Gate)]
