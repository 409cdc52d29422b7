"""Starts the command line, as `karar` or `python -m karar`, so that Ctrl-C ends it quietly."""

import _thread
import atexit
import gc
import signal
import sys
import threading

INTERRUPTED = 130
_RETRY_SECONDS = 0.05
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def main() -> None:
    interrupts = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = _repeat_lost_interrupt
    # Imports and compiling make millions of objects that live on, and searching them for cycles
    # at Python's usual pace, and again at exit, takes a quarter of a command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        from karar.cli import app

        app.main()
    except BaseException:
        # Not KeyboardInterrupt alone: an extension that is loading turns it into an ImportError.
        if interrupts:
            sys.exit(INTERRUPTED)
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """In a finaliser or a callback from C, Python would print the interrupt and carry on."""
    if unraisable.exc_type is KeyboardInterrupt:
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


if __name__ == "__main__":
    main()
