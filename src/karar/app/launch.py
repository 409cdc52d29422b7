"""Start the app, or find the one that is running, and open it in the browser."""

import html
import http.client
import json
import logging
import os
import socket
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from karar.app.guard import HOST, Keys
from karar.app.jobs import WorkerProcess
from karar.app.shelf import Shelf
from karar.messages import KararError
from karar.messages.system import system_reason

USUAL_PORT = 52727  # so that a bookmark or an open tab finds the app again


def launch(
    given: str | None,
    port: int | None,
    opens_browser: bool,
    tell: Callable[[str], None],
    as_command: Callable[[str, Any], str],
) -> None:
    """`tell` is given the address. This returns once the user has quit."""
    shelf = Shelf.of_user()
    path = (
        "/" if given is None else f"/s/{quote(shelf.opened(Path(given).expanduser()).id, safe='')}/"
    )
    record = shelf.private / "running.json"

    def show(keys: Keys) -> None:
        tell(keys.address(path))
        if opens_browser:
            _open(shelf, keys.address(path))

    if port is None and (running := _running(record)):
        show(running)
        return
    with closing(_listener(port)) as listener, closing(WorkerProcess()) as worker:
        import uvicorn

        from karar.app.server import web_app
        from karar.app.visit import AppState

        state = AppState(shelf, Keys(listener.getsockname()[1]), worker, as_command)
        settings: dict[str, Any] = {
            "log_config": None,
            "access_log": False,
            "lifespan": "off",
            "ws": "none",
        }
        server = uvicorn.Server(
            uvicorn.Config(web_app(state), timeout_graceful_shutdown=1, **settings)
        )
        state.stop = lambda: setattr(server, "should_exit", True)
        logging.basicConfig(level=logging.WARNING)
        _write_privately(record, json.dumps([state.keys.port, state.keys.token]))
        show(state.keys)
        try:
            server.run([listener])
        finally:
            if _recorded(record) == (state.keys.port, state.keys.token):
                record.unlink()


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except (OSError, OverflowError) as error:
        reason = system_reason(error) if isinstance(error, OSError) else str(error)
        raise KararError(
            "karar cannot listen on port {port:d}: {reason}", port=port or 0, reason=reason
        ) from error


def _recorded(record: Path) -> tuple[int, str] | None:
    with suppress(OSError, ValueError):
        port, token = json.loads(record.read_bytes())
        return port, token
    return None


def _running(record: Path) -> Keys | None:
    """Only karar answers its token by setting its cookie."""
    if (found := _recorded(record)) is None:
        return None
    keys = Keys(*found)
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(HOST, keys.port, 5)) as line,
    ):
        line.request("GET", f"/?token={keys.token}")
        if line.getresponse().getheader("set-cookie", "").startswith(f"{keys.cookie}="):
            return keys
    return None


def _open(shelf: Shelf, address: str) -> None:
    """By way of a file, so that the token is not among any process's arguments."""
    page = shelf.private / "open.html"
    link = html.escape(address)
    _write_privately(
        page, f'<meta http-equiv="refresh" content="0;url={link}"><a href="{link}">karar</a>'
    )
    # Windows' shell misreads the escaped letters of a name such as Şule in a file's address.
    webbrowser.open(str(page) if os.name == "nt" else page.as_uri())


def _write_privately(path: Path, text: str) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
