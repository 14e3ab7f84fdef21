"""Running the web server and the workers together, and stopping them cleanly."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import reverse
from waitress.server import create_server

from coding.errors import Refusal
from coding.reading.limits import FILE_BYTES
from coding.redaction import redact
from doubleread.memory import loading
from doubleread.workers import kill_group

logger = logging.getLogger(__name__)
LOOPBACK = ("127.0.0.1", "localhost", "::1")
THREADS = 8


def listen(host: str, port: int) -> socket.socket:
    """Take the port, or any free one for 0. From here on `settings.PUBLIC_URL` is right."""
    named = bool(os.environ.get("DOUBLEREAD_URL"))
    if host not in LOOPBACK and not named:
        raise Refusal(
            "To listen beyond this machine, set DOUBLEREAD_URL to the address people use."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise Refusal(f"Port {port} cannot be used: {cause}. Choose another with --port.") from None
    if not named:
        name = f"[{host}]" if ":" in host else host
        settings.PUBLIC_URL = f"http://{name}:{listener.getsockname()[1]}"
        (settings.HOME / "address").write_text(settings.PUBLIC_URL, encoding="ascii")
    return listener


def serve(
    listener: socket.socket | None, *, workers: bool = True, ready: Callable[[], None]
) -> None:
    """Run until Ctrl-C or SIGTERM. With no listener, only the workers run."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        if workers:
            stack.enter_context(_workers())
        run = _web_server(listener) if listener else _wait
        ready()
        connection.close()
        run()


def _web_server(listener: socket.socket) -> Callable[[], None]:
    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        url_scheme=urlsplit(settings.PUBLIC_URL).scheme,
        max_request_body_size=FILE_BYTES + 2**20,
        recv_bytes=2**18,
        connection_limit=500,
        asyncore_use_poll=True,
        ident="",
    )
    # Both take a moment on first use, which no coder should wait for.
    with loading():
        reverse("home")
        redact("Warm Up")
    return server.run


def _wait() -> None:
    while True:
        time.sleep(1)


@contextmanager
def _workers() -> Iterator[None]:
    done = threading.Event()

    def keep_running() -> None:
        while not done.is_set():
            with subprocess.Popen(
                [sys.executable, "-P", "-m", "doubleread.workers"],
                stdin=subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            ) as process:
                while process.poll() is None and not done.wait(0.2):
                    pass
            kill_group(process.pid)
            if not done.wait(1):
                logger.error("The workers stopped, and are being started again")

    keeper = threading.Thread(target=keep_running, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()
