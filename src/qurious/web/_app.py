"""The page, and the few requests that it makes."""

import json
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files
from threading import Lock
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from qurious.errors import InputError, QuriousError
from qurious.web._guard import Guard
from qurious.workflows.labelling import Labelling

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Stale(QuriousError):
    """A change was asked for by a page that had not seen the latest one."""


def make_app(session: Labelling, token: str, stop: Callable[[], None]) -> ASGIApp:
    """An app that shows `session` to whoever has `token`, and calls `stop` when they finish."""
    lock, (page, policy) = Lock(), _page()

    def route(path: str, reply: Callable[[Request, bytes], Response], method: str = "GET") -> Route:
        def locked(request: Request, body: bytes) -> Response:
            with lock:
                try:
                    return reply(request, body)
                except QuriousError as error:
                    fault = 400 if isinstance(error, InputError) else 500
                    code = 409 if isinstance(error, Stale) else fault
                    return _json({"error": str(error), "state": _state(session)}, code)

        async def endpoint(request: Request) -> Response:
            response = await run_in_threadpool(locked, request, await request.body())
            response.headers.update(_HEADERS | {"Content-Security-Policy": policy})
            return response

        return Route(path, endpoint, methods=[method])

    def image(request: Request, _: bytes) -> Response:
        png = session.png(request.path_params["row"], context="context" in request.query_params)
        return Response(png, 200 if png else 404, media_type="image/png")

    def row(request: Request, _: bytes) -> Response:
        return _json(session.show(request.path_params["row"])._asdict())

    def act(_: Request, body: bytes) -> Response:
        _act(session, body)
        return _json({"message": session.last_change, "state": _state(session)})

    def match(request: Request, _: bytes) -> Response:
        query = request.query_params
        return _json(session.keyboard.match(query.get("text", ""), new="new" in query)._asdict())

    def doubts(*_: object) -> Response:
        return _json([doubt._asdict() for doubt in session.doubts()])

    def finish(*_: object) -> Response:
        result = session.finish()
        stop()
        return _json(result.to_dict())

    routes = [
        route("/", lambda *_: HTMLResponse(page)),
        route("/state", lambda *_: _json({"state": _state(session)})),
        route("/rows/{row:int}", row),
        route("/images/{row:int}", image),
        route("/match", match),
        route("/doubts", doubts, "POST"),
        route("/act", act, "POST"),
        route("/finish", finish, "POST"),
    ]
    return Guard(Starlette(routes=routes), token)


def _act(session: Labelling, body: bytes) -> None:
    try:
        action = json.loads(body)
    except (ValueError, RecursionError):
        action = None
    match action:
        case {"version": int(version)} if version != session.version:
            raise Stale("Another tab had moved on, so that was not saved. This is the latest.")
        case {"version": int(), "do": "answer", "row": int(row), "label": str() | None as label}:
            session.answer(row, label)
        case {"version": int(), "do": "undo"}:
            session.undo()
        case {"version": int(), "do": "add", "name": str(name)}:
            session.add_class(name)
        case {"version": int(), "do": "rename", "name": str(name), "to": str(other)}:
            session.rename_class(name, other)
        case {"version": int(), "do": "merge", "name": str(name), "to": str(other)}:
            session.merge_class(name, other)
        case {"version": int(), "do": "remove", "name": str(name)}:
            session.remove_class(name)
        case _:
            raise InputError(
                "The request must be an answer, an undo or a change of a class, with its page's "
                "version."
            )


def _state(session: Labelling) -> dict[str, Any]:
    question, status, keyboard = session.question(), session.status(), session.keyboard
    return status.to_dict() | {
        "version": session.version,
        "name": session.items.dataset.name,
        "device": session.device,
        "images": session.items.dataset.of_images,
        "photos": bool(session.items.dataset.photos),
        "numeric": session.items.numeric,
        "pages": session.items.pages,
        "presses": list(keyboard.presses.items()),
        "spells": keyboard.spells,
        "question": question and question._asdict(),
        "answers": list(session.answers.items()),
    }


def _json(content: object, code: int = 200) -> Response:
    # Escaped to ASCII, since a file's name need not be valid Unicode.
    return Response(json.dumps(content), code, media_type="application/json")


def _page() -> tuple[str, str]:
    """The page with its style and script inside, and a policy that allows those two alone."""
    folder = files("qurious.web") / "page"
    html, css, js = (
        (folder / name).read_text("utf-8") for name in ("index.html", "style.css", "label.js")
    )
    style, script = (b64encode(sha256(text.encode()).digest()).decode() for text in (css, js))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    return html.replace("/* style */", css).replace("/* script */", js), policy
