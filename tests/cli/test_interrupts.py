"""Ctrl-C and `kill`."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from hinrec.cli.main import _interruptible

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

ENDLESS = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)"


def await_running(connection, query, running):
    deadline = time.monotonic() + 30
    while (
        query in [row["currentQuery"] for row in connection.read("SHOW TRANSACTIONS")]
    ) != running:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_stopped_command_takes_its_query_with_it(neo4j_env):
    command = [sys.executable, "-m", "hinrec", "cypher", ENDLESS]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            await_running(neo4j_env, ENDLESS, True)
            process.terminate()
            assert process.wait(20) == 143
        finally:
            process.kill()
        assert process.stderr.read() == b""
    await_running(neo4j_env, ENDLESS, False)


@pytest.fixture
def handlers():
    numbers = signal.SIGINT, signal.SIGTERM
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_ctrl_c_is_130_even_if_a_library_turns_it_into_an_error(handlers):
    with pytest.raises(SystemExit, match="130"), _interruptible():
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise RuntimeError("Query interrupted") from None


def test_ctrl_c_does_not_wait_for_a_transaction_and_undoes_it(connection, handlers):
    def press():
        await_running(connection, ENDLESS, True)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt), connection.transaction(True, timeout=30) as transaction:
        transaction.run("CREATE (:Half)").consume()
        transaction.run(ENDLESS).single()
    await_running(connection, ENDLESS, False)
    assert time.monotonic() - start < 20
    assert connection.read("MATCH (n:Half) RETURN n") == []
