"""The most that a request can cost, and how it is trimmed so that this fits the money that is left."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from belfry.core.prices import DEAREST, Price, Tokens, known_price
from belfry.model.base import Json
from belfry.runner.gateway.screening import SERVER_TOOLS, WEB_FETCH, Refusal, parts_of

# The API adds text of its own, such as how to call tools.
ADDED_TOKENS = 1000
IMAGE_TOKENS = 5000
# For an API that cannot count. English and code have about four.
BYTES_PER_TOKEN = 3
# No model takes more, and nothing less bounds a PDF.
LARGEST_PROMPT_TOKENS = 1_000_000
# For one search or fetch. A fetch is held to it; a search has no such setting.
WEB_RESULT_TOKENS = 15_000
MAX_WEB_USES = 8
MIN_THINKING_TOKENS = 1024
LARGEST_ANSWER_TOKENS = 1_000_000


@dataclass(frozen=True, slots=True)
class Estimate:
    price: Price
    prompt_tokens: int
    output_tokens: int
    web_uses: int
    """Of each of the request's web tools."""
    web_tools: int
    cache_lifetimes: frozenset[str]
    has_pdf: bool
    """A compressed document can hold more tokens than it has bytes."""
    guessed: bool = False
    """The prompt may have more tokens than this says."""

    @property
    def tokens(self) -> Tokens:
        # The model reads everything again after each use of a web tool.
        uses = self.web_uses * self.web_tools
        prompt = (uses + 1) * self.prompt_tokens + WEB_RESULT_TOKENS * uses * (uses + 1) // 2
        rest = Tokens(output=self.output_tokens, web_searches=uses, regional=True)
        # Whether the cache still has the prompt shows only afterwards.
        if self.cache_lifetimes - {"5m"}:
            return replace(rest, hour_cache_write=prompt)
        return replace(rest, cache_write=prompt) if self.cache_lifetimes else replace(rest, input=prompt)

    @property
    def usd(self) -> float:
        return self.price.cost_usd(self.tokens)

    def within(self, usd: float) -> "Estimate":
        """With fewer web uses and a shorter answer, which has no tokens at all if nothing fits."""
        trimmed = self
        while trimmed.web_uses > 1 and replace(trimmed, output_tokens=0).usd > usd / 2:
            trimmed = replace(trimmed, web_uses=trimmed.web_uses - 1)
        lengths = range(1, self.output_tokens + 1)
        longest = bisect_right(lengths, usd, key=lambda length: replace(trimmed, output_tokens=length).usd)
        return replace(trimmed, output_tokens=longest)


def estimate_of(body: Json, size: int) -> Estimate:
    """Takes each of the body's `size` bytes for a token, which no text exceeds."""
    parts, web_tools = list(parts_of(body)), _web_tools(body)
    uses = [_count(tool.get("max_uses") or MAX_WEB_USES, "max_uses") for tool in web_tools]
    caches = [part["cache_control"] for part in parts if isinstance(part.get("cache_control"), dict)]
    return Estimate(
        price=known_price(body["model"]) or DEAREST,
        prompt_tokens=size + ADDED_TOKENS + IMAGE_TOKENS * sum(part.get("type") == "image" for part in parts),
        output_tokens=min(_count(body.get("max_tokens"), "max_tokens"), LARGEST_ANSWER_TOKENS),
        web_uses=min([*uses, MAX_WEB_USES]),
        web_tools=len(web_tools),
        cache_lifetimes=frozenset(str(cache.get("ttl", "5m")) for cache in caches),
        has_pdf=any(part.get("media_type") == "application/pdf" for part in parts),
    )


def uncounted(body: Json, rough: Estimate) -> Estimate:
    """For an API that does not count. Documents and images are taken at their most; only plain text is guessed."""
    if rough.has_pdf:
        return replace(rough, prompt_tokens=LARGEST_PROMPT_TOKENS)
    parts = list(parts_of([body["messages"], body.get("system")]))
    images = [part["source"] for part in parts if part.get("type") == "image"]
    # What an image costs does not depend on its bytes.
    most = rough.prompt_tokens - sum(len(data) for image in images if isinstance(data := image.get("data"), str))
    if any(part.get("type") == "document" for part in parts):
        return replace(rough, prompt_tokens=most)
    fixed = ADDED_TOKENS + IMAGE_TOKENS * len(images)
    return replace(rough, prompt_tokens=fixed + (most - fixed) // BYTES_PER_TOKEN, guessed=True)


def hold_to(body: Json, estimate: Estimate) -> None:
    body["max_tokens"] = estimate.output_tokens
    for tool in _web_tools(body):
        tool["max_uses"] = estimate.web_uses
        if tool["type"] == WEB_FETCH:
            tool["max_content_tokens"] = WEB_RESULT_TOKENS
    budget = body.get("thinking", {}).get("budget_tokens")
    if isinstance(budget, int) and budget >= estimate.output_tokens:
        lower = max(estimate.output_tokens // 2, MIN_THINKING_TOKENS)
        if lower < estimate.output_tokens:
            body["thinking"]["budget_tokens"] = lower
        else:
            body["thinking"] = {"type": "disabled"}
            body.pop("context_management", None)  # the API refuses to clear thinking where there is none


def _web_tools(body: Json) -> list[Json]:
    return [tool for tool in body.get("tools", []) if str(tool.get("type")) in SERVER_TOOLS]


def _count(value: object, name: str) -> int:
    if type(value) is not int or value < 1:
        raise Refusal(f"{name} must be a positive whole number", 400)
    return value
