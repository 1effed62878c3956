import time

from rich.console import Console

from hinrec import progress


def test_in_a_pipe_a_slow_step_leaves_notes_though_it_never_advances(monkeypatch, caplog):
    monkeypatch.setattr(progress, "console", lambda: Console(force_terminal=False))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_NOTES", 0.01)

    def await_note(text):
        deadline = time.monotonic() + 10
        while text not in caplog.messages:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with caplog.at_level("INFO", logger="hinrec"), progress.task("Thinking", 4) as advance:
        await_note("Thinking: working")
        advance(1)
        await_note("Thinking: 25%")
