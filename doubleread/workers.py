"""The process that holds the django-q2 cluster and sweeps the jobs, until its input closes.

It is a fresh interpreter because the cluster forks, which is unsafe once a web server, Arrow or
scikit-learn has started threads. The pipe also closes when `serve` is killed, so no worker is
left behind.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from importlib import import_module
from typing import Any

import django

from doubleread.memory import loading

logger = logging.getLogger("doubleread.workers")
SECONDS_TO_STOP = 10


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(leader, signal.SIGKILL)
        else:
            os.kill(leader, signal.SIGTERM)


def main() -> None:
    django.setup()
    from django.conf import settings
    from django.db import DatabaseError, InterfaceError, connection
    from django.urls import reverse
    from django_q.cluster import Cluster
    from django_q.signals import post_spawn

    from coding.jobs import stopping
    from coding.sweeper import SECONDS_BETWEEN_SWEEPS, Sweeper

    # Loaded once, before the fork, so that no worker's first job waits for them.
    with loading():
        import_module("pandas")
        reverse("home")
    if hasattr(os, "nice"):
        os.nice(5)  # coders come first
    spawned = multiprocessing.Value("i", 0)

    def count_worker(**_: Any) -> None:
        with spawned.get_lock():
            spawned.value += 1

    def stop(*_: Any) -> None:
        stopping.value = True

    def stop_with_parent() -> None:
        os.read(0, 1)
        stop()
        time.sleep(SECONDS_TO_STOP)
        kill_group(os.getpid())

    post_spawn.connect(count_worker)
    cluster, sweeper = Cluster(), Sweeper()
    cluster.start()
    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=stop_with_parent, daemon=True).start()
    while not stopping.value:
        # A worker that was killed may hold the lock on the cluster's queue, which would stall
        # its replacement for ever. So `serve` gets to start a new cluster.
        if spawned.get_obj().value > settings.Q_CLUSTER["workers"]:
            break
        if not cluster.sentinel.is_alive():
            break
        try:
            sweeper.sweep()
        except DatabaseError, InterfaceError:
            logger.exception("Jobs could not be swept")
            connection.close()
            time.sleep(2)
        time.sleep(SECONDS_BETWEEN_SWEEPS)
    stop()
    stopper = threading.Thread(target=cluster.stop, daemon=True)
    stopper.start()
    stopper.join(SECONDS_TO_STOP)
    kill_group(os.getpid())


if __name__ == "__main__":
    main()
