"""Why a call was refused, and the one table by which every way in tells of it."""

from belfry.cluster.client import ApiError
from belfry.cluster.reviews import TooManyReviews, Unauthenticated
from belfry.core.inbound import QueueFull
from belfry.store.errors import BadCursor, StoreDown


class Invalid(Exception):
    pass


class Ambiguous(Exception):
    """The caller has to say which namespace is meant."""


class Forbidden(Exception):
    """Only for a caller who may see the project. To any other it is not found."""


class NotFound(Exception):
    pass


class NotRunnable(Exception):
    pass


class Conflict(Exception):
    pass


class Managed(Conflict):
    """A ConfigMap or a GitOps tool owns the trigger, and would undo the change."""


class TriggerFailed(Exception):
    """A request to run now started no run."""


class Unavailable(Exception):
    pass


# The HTTP status and the code.
ANSWERS: dict[type[Exception], tuple[int, str]] = {
    Invalid: (400, "invalid"),
    BadCursor: (400, "invalid"),
    Ambiguous: (400, "ambiguous"),
    Unauthenticated: (401, "unauthenticated"),
    Forbidden: (403, "forbidden"),
    NotFound: (404, "not_found"),
    NotRunnable: (409, "not_runnable"),
    Conflict: (409, "conflict"),
    Managed: (409, "managed"),
    QueueFull: (429, "queue_full"),
    TooManyReviews: (429, "busy"),
    TriggerFailed: (502, "trigger_failed"),
    Unavailable: (503, "unavailable"),
    StoreDown: (503, "unavailable"),
    ApiError: (503, "unavailable"),
}


def answer_to(error: Exception) -> tuple[int, str]:
    return next(ANSWERS[kind] for kind in type(error).__mro__ if kind in ANSWERS)
