"""Hearing Ctrl-C, also while the main thread is inside compiled code.

Python runs a signal's handler only between the main thread's bytecodes, and one fit in JAX or one proof can be a
single call of many minutes. So a second thread learns of the signal from the interpreter's wakeup socket.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

EXIT_STATUS = 130
PATIENCE_SECONDS = 2.0
"""How long the main thread gets to reach a point at which it can stop."""
_TICK_SECONDS = 0.1


class Listener:
    """In its ``with`` block, Ctrl-C raises nothing. It sets ``heard``, and the main thread stops when it can.

    Args:
        tick: Called several times a second from the second thread.
        last_words: Called from the second thread if the main one has not left the block in time. The process then
            ends at once.
    """

    def __init__(self, tick: Callable[[], None], last_words: Callable[[], None]) -> None:
        self._tick, self._last_words = tick, last_words
        self.heard = False
        self.lock = threading.Lock()
        """Held for work that must not be cut short. The second thread takes it for good before ``last_words``."""
        self._over = threading.Event()

    def __enter__(self) -> Self:
        self._undo = undo = ExitStack()
        ours, theirs = map(undo.enter_context, socket.socketpair())
        ours.settimeout(_TICK_SECONDS)
        theirs.setblocking(False)
        thread = threading.Thread(target=self._listen, args=(ours,), daemon=True)
        thread.start()
        undo.callback(thread.join)
        undo.callback(theirs.send, b"\0")
        undo.callback(self._over.set)
        # A shell makes background jobs ignore Ctrl-C, which must stay so. And only the main thread may set a handler.
        is_ours_to_take = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if is_ours_to_take and threading.current_thread() is threading.main_thread():
            undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(theirs.fileno(), warn_on_full_buffer=False))
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._hear))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def _hear(self, *_: object) -> None:
        self.heard = True

    def _listen(self, wakeups: socket.socket) -> None:
        while not (self.heard or self._over.is_set()):
            try:
                if signal.SIGINT in wakeups.recv(64):
                    self._hear()
            except TimeoutError:
                self._tick()
        if self._over.wait(PATIENCE_SECONDS):
            return
        self.lock.acquire()
        if self._over.wait(_TICK_SECONDS):  # the main thread held the lock to finish up by itself
            return
        try:
            self._last_words()
        except Exception as error:
            print(f"error: {error}", file=sys.stderr)
        finally:
            sys.stderr.flush()
            os._exit(EXIT_STATUS)  # an ordinary exit would wait for the compiled code
