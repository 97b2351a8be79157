"""`belfry try`, with the real runner and gateway."""

import json
import signal
import subprocess

import pytest

from support.kube import project, trigger
from support.runner import DUMMY_KEY, wait_until
from support.script import call, script
from support.terminals import BELFRY


@pytest.fixture
def start(tmp_path, model):
    (tmp_path / "tmp").mkdir()
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "TMPDIR": str(tmp_path / "tmp"), "MINE": "private"}

    def started(files, *arguments, key=DUMMY_KEY):
        for name, content in files.items():
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        given = environment | {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": model.url}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([BELFRY, "try", *arguments], cwd=tmp_path, env=given, text=True, **pipes)

    return started


def test_the_turn_has_its_grant_and_nothing_of_the_users_environment(start, model, tmp_path):
    run = {"tools": ["Bash"], "prompt": script(call("Bash", command="env > seen"), {"say": "Done."})}
    files = {"t.yaml": trigger(run=run), "p.yaml": project(keeper={"model": "claude-haiku-4-5", "tools": ["Bash"]})}
    (tmp_path / "work").mkdir()

    process = start(files, "t.yaml", "--with", "p.yaml", "--workspace", "work")
    stdout, stderr = process.communicate(timeout=90)

    assert process.returncode == 0, stdout + stderr
    assert "Done." in stdout
    assert "no sandbox" in stderr
    seen = (tmp_path / "work/seen").read_text()
    assert not [secret for secret in (DUMMY_KEY, "MINE=", f"HOME={tmp_path}\n") if secret in seen]
    body = model.requests()[0]["body"]
    assert (body["model"], [tool["name"] for tool in body["tools"]]) == ("claude-haiku-4-5", ["Bash"])
    assert not list((tmp_path / "tmp").iterdir())


def test_an_entry_takes_the_prompt_beside_it_and_stops_when_interrupted(start, model, tmp_path):
    entry = {"trigger": {"type": "event", "on": "onArchive"}, "run": {"promptFile": "tidy.md", "tools": ["Bash"]}}
    files = {"project.yaml": {"triggers": {"Tidy_Up": entry, "other": entry}}}
    files["tidy.md"] = script(call("Bash", command="touch begun; sleep 600"))

    process = start(files, "project.yaml", "Tidy_Up", "--payload", "a chat about bells")
    wait_until(lambda: process.poll() is not None or list(tmp_path.glob("tmp/*/workspace/begun")))
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=60)

    assert (process.returncode, "Cancelled" in stdout) == (1, True), stdout + stderr
    assert "a chat about bells" in json.dumps(model.requests())
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize(
    ("manifest", "name", "key", "cause"),
    [
        (trigger(), "probe", "", "ANTHROPIC_API_KEY is not set"),
        (trigger(), "other", DUMMY_KEY, "name one of probe"),
        (trigger(run={"tools": ["Bsh"]}), "probe", DUMMY_KEY, "unknown tool"),
        (trigger(run={"promptFile": "a.md"}), "probe", DUMMY_KEY, "pass --workspace"),
    ],
)
def test_what_cannot_run_is_one_line_and_costs_nothing(start, model, manifest, name, key, cause):
    process = start({"t.yaml": manifest}, "t.yaml", name, key=key)

    (line,) = process.communicate(timeout=60)[1].splitlines()
    assert cause in line
    assert (process.returncode, model.requests()) == (1, [])
