"""A program on a pseudo-terminal, for timing what it draws."""
import fcntl
import os
import pty
import select
import signal
import struct
import termios
import time

from bench.harness import TIMEOUT_SECONDS, Failed, Word


class Console:
    def __init__(self, *argv: Word) -> None:
        self.began = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
            os.execvpe(str(argv[0]), [str(word) for word in argv],
                       {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"})

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.fd)

    def read(self, seconds: float) -> bytes:
        """What comes next, or nothing if it stays silent for this long."""
        try:
            is_ready = select.select([self.fd], [], [], seconds)[0]
            return os.read(self.fd, 1 << 16) if is_ready else b""
        except OSError as error:
            raise Failed("the program on the terminal has ended") from error

    def wait_for(self, text: bytes) -> float:
        """Seconds from its start until it has drawn this."""
        drawn = b""
        while text not in drawn:
            if time.perf_counter() > self.began + TIMEOUT_SECONDS:
                raise Failed(f"{text!r} was never drawn")
            drawn += self.read(1)
        return time.perf_counter() - self.began

    def discard(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            self.read(0.1)

    def press(self, key: bytes) -> float:
        """Seconds until the screen is complete: a note that it is working does not count."""
        pressed = last = time.perf_counter()
        os.write(self.fd, key)
        patience = 10.0
        while drawn := self.read(patience):
            last = time.perf_counter()
            patience = 10 if b"working..." in drawn[-200:] else 0.15
        if last == pressed:
            raise Failed(f"the key {key!r} changed nothing")
        return last - pressed

    def cpu_seconds(self) -> float:
        # The id of a process's CPU clock, as clock_getcpuclockid(3) makes it.
        return time.clock_gettime(~self.pid << 3 | 2)
