"""What tokens cost. The figures are those by which the pinned agent runtime reckons; a test compares the two."""

import re
from dataclasses import dataclass, replace

WEB_SEARCH_USD = 0.01
# Of the price of input.
CACHE_WRITE_FACTOR, HOUR_CACHE_WRITE_FACTOR = 1.25, 2.0
# Of the whole price, where an account keeps inference within the US.
REGIONAL_FACTOR = 1.1


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0
    web_searches: int = 0
    regional: bool = False

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.hour_cache_write


@dataclass(frozen=True, slots=True)
class Price:
    """In dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    long_context: "tuple[int, Price] | None" = None
    """With a prompt of more tokens than this, the whole request has the other price."""

    def cost_usd(self, tokens: Tokens) -> float:
        price = self.long_context[1] if self.long_context and tokens.prompt > self.long_context[0] else self
        written = tokens.cache_write * CACHE_WRITE_FACTOR + tokens.hour_cache_write * HOUR_CACHE_WRITE_FACTOR
        millionths = (
            (tokens.input + written) * price.input + tokens.cache_read * price.cache_read + tokens.output * price.output
        )
        return millionths / 1e6 * (REGIONAL_FACTOR if tokens.regional else 1) + tokens.web_searches * WEB_SEARCH_USD


_OPUS_4, _SONNET_4 = Price(5, 25, 0.5), Price(3, 15, 0.3)
PRICES = {
    "claude-mythos-5": Price(10, 50, 1),
    "claude-fable-5-1": Price(10, 50, 0.25),
    "claude-fable-5": Price(10, 50, 1),
    "claude-opus-5-6": Price(4, 20, 0.2),
    "claude-opus-5-5": Price(4, 20, 0.2),
    "claude-opus-5": _OPUS_4,
    "claude-opus-4-8": _OPUS_4,
    "claude-opus-4-7": _OPUS_4,
    "claude-opus-4-6": _OPUS_4,
    "claude-opus-4-5": _OPUS_4,
    "claude-sonnet-5-6": Price(2, 10, 0.1),
    "claude-sonnet-5-5": Price(2, 10, 0.1),
    "claude-sonnet-5": Price(2, 10, 0.2),
    "claude-sonnet-4-6": _SONNET_4,
    # The runtime has no such step for this model. Leaving it out could only count too little.
    "claude-sonnet-4-5": replace(_SONNET_4, long_context=(200_000, Price(6, 22.5, 0.6))),
    "claude-haiku-5-5": Price(0.1, 0.5, 0.01, long_context=(100_000, Price(0.5, 2.5, 0.05))),
    "claude-haiku-4-5": Price(1, 5, 0.1),
}
# For a model with no known price, which turns the cap in dollars into one in tokens.
DEAREST = max(PRICES.values(), key=lambda price: (price.output, price.cache_read))


def known_price(model: str) -> Price | None:
    return PRICES.get(re.sub(r"-\d{8}$", "", model))
