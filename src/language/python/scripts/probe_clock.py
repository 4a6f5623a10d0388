"""A time limit on processor time, and a longer one on real time. Time in imports counts towards neither."""

import _thread
import faulthandler
import signal
from time import monotonic, process_time, sleep
from typing import Any, List, Optional

import driver

TICK = 0.05
REAL_TIMES = 3
SECONDS_FOR_IMPORTS = 120.0
# Compiled code may never look at signals. It gets this long, and then the process ends with a dump of its stack.
GRACE = 5.0


class TimeUp(BaseException):
    pass


class Clock:
    def __init__(self, dumps: Any) -> None:
        self.dumps = dumps
        self.seconds = self.processor = self.real = self.imports = 0.0
        self.last_processor = self.last_real = 0.0
        self.is_running = self.was_importing = False
        # The stack at which the last limit ran out.
        self.expired = None  # type: Optional[List[Any]]
        # The alarm signal is left to the reporter's code.
        signal.signal(signal.SIGPROF, self.tick)
        _thread.start_new_thread(self.wake, (_thread.get_ident(),))

    def limit(self, seconds: float) -> "Clock":
        self.seconds = seconds
        return self

    def __enter__(self) -> None:
        self.processor = self.real = self.imports = 0.0
        self.last_processor, self.last_real = process_time(), monotonic()
        self.expired, self.is_running = None, True
        self.set_last_resort()
        signal.setitimer(signal.ITIMER_PROF, TICK, TICK)

    def __exit__(self, *_: Any) -> None:
        self.is_running = False
        signal.setitimer(signal.ITIMER_PROF, 0)
        faulthandler.cancel_dump_traceback_later()

    def set_last_resort(self) -> None:
        faulthandler.dump_traceback_later(self.seconds * REAL_TIMES + GRACE, file=self.dumps, exit=True)

    def wake(self, main: int) -> None:
        """Code that waits uses no processor time, and so gets no tick."""
        while True:
            sleep(TICK * 4)
            if self.is_running and monotonic() - self.last_real > TICK * 4:
                signal.pthread_kill(main, signal.SIGPROF)

    def tick(self, _: int, frame: Any) -> None:
        if not self.is_running or frame is None or frame.f_globals is globals():
            return
        processor, real = process_time(), monotonic()
        is_importing, outer = False, frame
        while outer and not is_importing:
            is_importing, outer = outer.f_code.co_filename.startswith("<frozen importlib"), outer.f_back
        if is_importing:
            self.imports += real - self.last_real
            self.set_last_resort()
        else:
            self.processor += processor - self.last_processor
            self.real += real - self.last_real
        self.last_processor, self.last_real = processor, real
        if self.processor > self.seconds or self.real > self.seconds * REAL_TIMES or self.imports > SECONDS_FOR_IMPORTS:
            if not self.expired:
                self.expired, self.was_importing = driver.stack(frame), is_importing
            raise TimeUp()
