"""A pseudo-terminal, driven as a person would drive it."""

import fcntl
import os
import pty
import select
import struct
import termios

from harness import wait_until


class Terminal:
    def __init__(self):
        self.master, self.slave = pty.openpty()
        self.seen = ""
        self.resize(30, 100)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def start(self, cluster, *argv, **options):
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        return cluster.start(*argv, **ends, **options, start_new_session=True,
                             preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, text):
        """Wait for the text, and return what came before it."""
        def has_come():
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 4096).decode()
            return text in self.seen

        wait_until(has_come, lambda: f"{text!r} in {self.seen!r}")
        before, _, self.seen = self.seen.partition(text)
        return before

    def modes(self):
        return termios.tcgetattr(self.slave)

    def hang_up(self):
        os.close(self.master)
        self.master = -1

    def close(self):
        os.close(self.slave)
        if self.master >= 0:
            self.hang_up()
