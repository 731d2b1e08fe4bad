"""Run the app on the loopback address until the person is done."""

import socket
from collections.abc import Callable
from contextlib import suppress
from secrets import token_urlsafe

from qurious._lazy import import_extra
from qurious.errors import InputError
from qurious.workflows.labelling import Labelling


def listen(port: int = 0) -> socket.socket:
    """Claim a port on 127.0.0.1, or any free one, and return its socket for `serve`.

    Raises `InputError` if the port cannot be used.
    """
    for module in "starlette", "uvicorn":
        import_extra(module, "web")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used ({error.strerror}). Leave it out to get a free one."
        ) from error
    # Else each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve(session: Labelling, listener: socket.socket, on_link: Callable[[str], object]) -> None:
    """Show `session` in the browser, and return when the person finishes or presses Ctrl-C.

    Every request must carry the link's secret token, a loopback Host and no foreign Origin. The
    page loads nothing from elsewhere. Two tabs show the same question, and a key that is pressed
    in one that is out of date is not used.

    Parameters
    ----------
    session
        An open `Labelling`.
    listener
        The socket from `listen`. It is closed at the end.
    on_link
        Called with the page's address before the first request is served.
    """
    import uvicorn

    from qurious.web._app import make_app

    def stop() -> None:
        server.should_exit = True

    token = token_urlsafe(24)
    config = uvicorn.Config(
        make_app(session, token, stop),
        # No access log, which would repeat the token.
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    with listener, suppress(KeyboardInterrupt):
        on_link(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        server.run([listener])
