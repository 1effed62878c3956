"""Several processes on one socket. They are forked after loading, so they share the models."""

import gc
import multiprocessing
import threading
import time
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from socket import socket

import uvicorn

from hinrec import progress

RESTART_SECONDS = 1
"""The pause before a worker that has ended is replaced, so that a crash loop stays slow."""


def run_workers(config: uvicorn.Config, listener: socket, count: int) -> None:
    """Keep `count` workers running until interrupted."""
    gc.freeze()  # a collection would write to the shared objects, and so copy their pages

    def start() -> BaseProcess:
        worker = multiprocessing.get_context("fork").Process(target=_work, args=(config, listener))
        worker.start()
        return worker

    workers = [start() for _ in range(count)]
    try:
        while wait([worker.sentinel for worker in workers]):
            time.sleep(RESTART_SECONDS)
            progress.note("A worker has ended. Starting another.")
            workers = [worker if worker.is_alive() else start() for worker in workers]
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _work(config: uvicorn.Config, listener: socket) -> None:
    server = uvicorn.Server(config)

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        server.should_exit = True

    threading.Thread(target=end_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run([listener])
