"""The run's money. A request reserves the most it can cost, so that requests side by side cannot pass the cap."""

import asyncio
from dataclasses import dataclass, replace

from belfry.core.prices import Tokens
from belfry.model.run import Report, Usage
from belfry.runner.gateway.estimates import Estimate
from belfry.runner.reports import failed

# With less room than this, an answer is not worth its prompt.
SHORTEST_ANSWER_TOKENS = 256
# A request waits for those in flight rather than make do with less than this.
AMPLE_ANSWER_TOKENS = 32_000


@dataclass(frozen=True, slots=True, eq=False)
class Reservation:
    estimate: Estimate
    takes_the_rest: bool


class Budget:
    def __init__(self, cap_usd: float) -> None:
        self._cap_usd = cap_usd
        self._spent_usd = 0.0
        self._reservations: set[Reservation] = set()
        self._settled = asyncio.Event()
        self.usage = Usage()
        self.unpriced_model: str | None = None

    @property
    def cost_usd(self) -> float:
        return round(self._spent_usd, 6)

    @property
    def overdrawn(self) -> bool:
        return self.cost_usd > self._cap_usd

    @property
    def note(self) -> str | None:
        return self.unpriced_model and (
            f'no price is known for "{self.unpriced_model}", so its tokens count at the price of the dearest model'
        )

    def has_ample_room(self, wanted: Estimate) -> bool:
        return wanted.within(self._free_usd).output_tokens >= min(wanted.output_tokens, AMPLE_ANSWER_TOKENS)

    async def reserve(self, wanted: Estimate) -> Reservation | None:
        """None if the money is spent."""
        while self._has_to_wait(wanted):
            await self._next_settlement()
        fitting = wanted.within(self._free_usd)
        if fitting.output_tokens < min(wanted.output_tokens, SHORTEST_ANSWER_TOKENS):
            return None
        # Half is left for subagents that ask at the same time.
        share = max(wanted.within(self._free_usd / 2).output_tokens, AMPLE_ANSWER_TOKENS)
        granted = replace(fitting, output_tokens=min(fitting.output_tokens, share))
        reservation = Reservation(granted, fitting.output_tokens < min(wanted.output_tokens, AMPLE_ANSWER_TOKENS))
        self._reservations.add(reservation)
        return reservation

    def settle(self, reservation: Reservation, used: Tokens) -> None:
        self._reservations.remove(reservation)
        self._spent_usd += reservation.estimate.price.cost_usd(used)
        self.usage = Usage(
            input_tokens=self.usage.input_tokens + used.input,
            output_tokens=self.usage.output_tokens + used.output,
            cache_read_tokens=self.usage.cache_read_tokens + used.cache_read,
            cache_write_tokens=self.usage.cache_write_tokens + used.cache_write + used.hour_cache_write,
        )
        self._settled.set()

    def out_of_money(self) -> Report:
        return failed(
            "CostLimit",
            f"${self._spent_usd:.4f} is spent, and going on could pass run.maxCostUsd, which is {self._cap_usd:g}; "
            "raise it if the run needs more",
        )

    @property
    def _free_usd(self) -> float:
        return self._cap_usd - self._spent_usd - sum(held.estimate.usd for held in self._reservations)

    def _has_to_wait(self, wanted: Estimate) -> bool:
        # A guess can be too low, so the next is made only once the last has turned into a cost.
        second_guess = wanted.guessed and any(held.estimate.guessed for held in self._reservations)
        return second_guess or (bool(self._reservations) and not self.has_ample_room(wanted))

    async def _next_settlement(self) -> None:
        self._settled.clear()
        await self._settled.wait()
