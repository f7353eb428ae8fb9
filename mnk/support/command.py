"""What every command shares: short errors and the exit statuses."""

import argparse
import functools
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn

from mnk.support.errors import InputError, RunError, printable

DONE, FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def note(text: str) -> None:
    print(f"note: {printable(text)}", file=sys.stderr, flush=True)


def command(body: Callable[[Sequence[str]], int]) -> Callable[..., int]:
    """Turn a function of the arguments into an entry point that ends without a traceback."""

    @functools.wraps(body)
    def main(arguments: Sequence[str] | None = None) -> int:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        is_main = threading.current_thread() is threading.main_thread()
        earlier = is_main and signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            status = body(sys.argv[1:] if arguments is None else arguments)
            sys.stdout.flush()
        except KeyboardInterrupt:
            print(file=sys.stderr)
            return INTERRUPTED
        except BrokenPipeError:
            # The reader left, as `head` does. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return FAILED
        except (InputError, RunError, OSError) as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            return BAD_INPUT if isinstance(error, InputError) else FAILED
        finally:
            if is_main:
                signal.signal(signal.SIGTERM, earlier or signal.SIG_DFL)
        return status

    return main
