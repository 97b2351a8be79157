"""What can be wrong with a Project's sinks."""

from urllib.parse import urlsplit

from belfry.core.problems import Problem, noting
from belfry.model.project import ProjectSpec


def sink_problems(project: ProjectSpec) -> list[Problem]:
    problems: list[Problem] = []
    for index, sink in enumerate(project.sinks):
        path = f"spec.sinks[{index}]"
        if any(earlier.name == sink.name for earlier in project.sinks[:index]):
            problems.append(Problem(f"{path}.name", f'another sink is named "{sink.name}"'))
        if sink.cloud_events and sink.cloud_events.url is not None:
            with noting(problems, f"{path}.cloudEvents.url"):
                check_http_url(sink.cloud_events.url)
                if "@" in urlsplit(sink.cloud_events.url).netloc:
                    raise ValueError("has credentials in it; put them in a Secret, with urlFrom or authorizationFrom")
    return problems


def check_http_url(url: str) -> None:
    """The error never quotes the URL, which may be a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise ValueError("is not an http:// or https:// URL")
