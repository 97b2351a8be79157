"""The runtime takes settings from its environment, where the Project's pod.env must not get around the grant."""

import re
from collections.abc import MutableMapping

from belfry.runner.messages import LOOPBACK

# Other providers and addresses, plugins, shell prefixes, further tools, and code to load into the runtime.
_STEERS_THE_RUNTIME = re.compile(r"ANTHROPIC_.*|_?CLAUDE.*|BUN_(OPTIONS|BE_BUN|INSPECT.*)|ENABLE_.*TOOL.*")
_HARMLESS = re.compile(r"ANTHROPIC_\w*MODEL|CLAUDE_CODE_(SUBAGENT_MODEL|MAX_OUTPUT_TOKENS|EFFORT_LEVEL)")


def tidy_environment(environment: MutableMapping[str, str]) -> list[str]:
    """Mends in place, as the SDK can add variables but not remove one. Gives the names that it has removed."""
    removed = sorted(
        name for name in environment if _STEERS_THE_RUNTIME.fullmatch(name) and not _HARMLESS.fullmatch(name)
    )
    for name in removed:
        del environment[name]
    # A proxy could not reach the gateway.
    direct = environment.get("no_proxy") or environment.get("NO_PROXY")
    if direct != "*":
        environment["no_proxy"] = environment["NO_PROXY"] = f"{direct},{LOOPBACK}" if direct else LOOPBACK
    return removed
