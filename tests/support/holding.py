"""Makes the stand-in operator hold a run, as the real one does until the slot is due."""

import threading

from belfry.model import history
from belfry.model.history import Claim
from support.runner import wait_until


class HoldingOperator:
    def __init__(self, operator):
        self._polls, self._claim, self._released = 0, None, threading.Event()
        usual = operator.answer

        def answer(route, body):
            status, text = usual(route, body)
            if route != history.CLAIM_ROUTE or status != 200:
                return status, text
            self._polls += 1
            return (200, self._claim.model_dump_json()) if self._released.wait(0.25) else (history.STILL_HELD, "")

        operator.answer = answer

    def keep_for(self, polls):
        enough = self._polls + polls
        wait_until(lambda: self._polls >= enough)

    def release(self, claim=None):
        self._claim = claim or Claim(granted=True)
        self._released.set()


def runtime_is_up(runner):
    return any("_bundled/claude" in command for command in runner.processes().values())
