"""From a draft to an entry, by the checks that the operator makes of any Trigger."""

from itertools import islice

from belfry.core.checks import spec_problems
from belfry.formats.drafts import Draft
from belfry.formats.entries import Entry, Finding
from belfry.formats.limits import MAX_FAULTS_PER_ENTRY, MAX_NAME_CHARACTERS
from belfry.formats.object_names import object_name
from belfry.formats.prompt_files import PromptKeys
from belfry.formats.shapes import fit
from belfry.formats.trees import steps_of
from belfry.model.trigger import TriggerSpec


def judge(draft: Draft, prompts: PromptKeys) -> Entry:
    faults = [*islice(draft.place.repeated_keys(), MAX_FAULTS_PER_ENTRY), *draft.faults]
    spec = None
    if not faults:
        prompts.resolve(draft)
        spec, problems = _checked_spec(draft)
        faults = draft.faults + problems
    kept = tuple(faults[:MAX_FAULTS_PER_ENTRY])
    return Entry(draft.name, object_name(draft.name), draft.place.file, draft.place.line, None if kept else spec, kept)


def name_fault(draft: Draft) -> Finding | None:
    if draft.name.strip() and draft.name.isprintable() and len(draft.name) <= MAX_NAME_CHARACTERS:
        return None
    return draft.place.finding(f"a name is one line of 1 to {MAX_NAME_CHARACTERS} printable characters")


def _checked_spec(draft: Draft) -> tuple[TriggerSpec | None, list[Finding]]:
    spec = fit(TriggerSpec, draft.spec)
    if isinstance(spec, list):
        return None, [draft.origin(steps).finding(cause) for steps, cause in spec]
    problems = spec_problems(spec)[:MAX_FAULTS_PER_ENTRY]
    return spec, [draft.origin(steps_of(problem.path)).finding(problem.cause) for problem in problems]
