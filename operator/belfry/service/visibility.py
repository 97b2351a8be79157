"""What a run may see of its project: no one else's schedules, and nothing that stronger runs have said."""

import re

from belfry.core.grants import may_read
from belfry.core.jobs import digest
from belfry.model.history import RunRecord
from belfry.service.callers import Caller
from belfry.service.errors import NotFound
from belfry.service.run_callers import RunCaller, identity

# The owner is in the id, so that the history stays theirs alone after the Trigger has gone.
SCHEDULE_ID = re.compile(r"task-([0-9a-f]{16})-[0-9a-f]{8}")


def belongs_to(caller: Caller, schedule_id: str) -> bool:
    """The runs of a schedule may also see to that schedule, as when they cancel it once its work is done."""
    found = SCHEDULE_ID.fullmatch(schedule_id)
    its_own = isinstance(caller, RunCaller) and caller.trigger.name == schedule_id
    return found is not None and (its_own or found[1] == digest(identity(caller), 16))


def is_visible(caller: Caller, trigger: str) -> bool:
    """Or other tools would be a run's way round the ownership of schedules. A person has kubectl anyway."""
    return caller.ceiling is None or not SCHEDULE_ID.fullmatch(trigger) or belongs_to(caller, trigger)


def require_visible(caller: Caller, trigger: str) -> None:
    if not is_visible(caller, trigger):
        raise NotFound(f"No such trigger: {trigger}")


def is_readable(caller: Caller, run: RunRecord) -> bool:
    return caller.ceiling is None or may_read(caller.ceiling, run)
