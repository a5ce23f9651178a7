"""Ending a worker process cleanly."""

import signal

_SIGNALS = signal.SIGINT, signal.SIGTERM


def interrupt_only_once() -> None:
    """After Ctrl-C, a worker also gets its parent's SIGTERM, which must not stop its cleanup."""

    def interrupt(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in _SIGNALS:
        signal.signal(number, interrupt)
