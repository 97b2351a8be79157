"""A held run's checkout is brought up to date at the release."""

import asyncio
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from belfry.model.history import Claim
from belfry.model.pods import Git, McpServer
from belfry.model.run import PromptFile
from belfry.runner.checkout import check_out
from belfry.runner.checkout_access import CheckoutFailed
from belfry.runner.stdio_bridge import bridge
from support.git_servers import READ_TOKEN, HttpsGitServer, Repository, git
from support.holding import HoldingOperator, runtime_is_up
from support.model import user_texts
from support.runner import DEADLINE_SECONDS, wait_until


@pytest.fixture
def served(tmp_path):
    repository = Repository(tmp_path)
    repository.commit({"task.md": "First."})
    repository.commit({"task.md": "Early.", "extra": ""})
    with HttpsGitServer(repository, "127.0.0.1") as server:
        (tmp_path / "secret").mkdir()
        (tmp_path / "secret/token").write_text(READ_TOKEN)
        (tmp_path / "secret/ca.crt").write_text(server.certificate)
        yield server


def another_default(repository):
    repository.commit({"task.md": "Elsewhere."}, branch="next")
    git(repository.bare, "symbolic-ref", "HEAD", "refs/heads/next")


CHANGES = {
    "none": lambda repository: None,
    "commit": lambda repository: repository.commit({"task.md": "Late."}),
    "force-push": lambda repository: git(repository.bare, "update-ref", "refs/heads/trunk", "trunk~"),
    "default branch": another_default,
}


def state_of(folder):
    asked = ("log", "--format=%H"), ("status", "--short", "--branch"), ("ls-files",), ("config", "--local", "--list")
    return [git(folder, *arguments) for arguments in asked]


@pytest.mark.parametrize("fields", [{"depth": 1}, {"depth": 0}, {"branch": "trunk"}], ids=str)
@pytest.mark.parametrize("change", CHANGES)
def test_an_updated_checkout_equals_a_new_one(tmp_path, served, change, fields):
    remote, warm, cold = Git(url=served.url, secret_name="s", **fields), tmp_path / "warm", tmp_path / "cold"
    for folder in (warm, cold):
        folder.mkdir()
    check_out(remote, tmp_path / "secret", warm)
    CHANGES[change](served.repository)
    check_out(remote, tmp_path / "secret", warm, again=True)
    check_out(remote, tmp_path / "secret", cold)
    assert state_of(warm) == state_of(cold)


def test_a_branch_that_has_gone_fails_as_in_a_clone(tmp_path, served):
    served.repository.commit({"task.md": "Aside."}, branch="aside")
    remote, warm = Git(url=served.url, secret_name="s", branch="aside"), tmp_path / "warm"
    warm.mkdir()
    check_out(remote, tmp_path / "secret", warm)
    git(served.repository.bare, "branch", "-D", "aside")
    with pytest.raises(CheckoutFailed, match='no branch "aside"'):
        check_out(remote, tmp_path / "secret", warm, again=True)


@pytest.fixture
def held(tmp_path, served, runner, operator):
    """The hold, and the process of the refresh container."""
    remote = Git(url=served.url, secret_name="s")
    check_out(remote, tmp_path / "secret", runner.workspace)
    runner.setup, hold = operator.setup.model_copy(update={"git": remote}), HoldingOperator(operator)
    file = PromptFile(root=str(runner.workspace), folder=".", name="task.md", origin="the test")
    runner.start("", prompt_file=file, held_until=datetime.now(UTC))
    environment = {
        "PATH": os.environ["PATH"],
        "BELFRY_SETUP_DIR": str(runner.root),
        "BELFRY_GATEWAY_PORT": str(runner.port),
        "BELFRY_GIT_SECRET_DIR": str(tmp_path / "secret"),
        "BELFRY_WORKSPACE_DIR": str(runner.workspace),
    }
    with subprocess.Popen([sys.executable, "-I", "-m", "belfry.runner.refresh"], env=environment) as refresh:
        try:
            wait_until(lambda: runtime_is_up(runner))
            hold.keep_for(polls=2)
            yield hold, refresh
        finally:
            refresh.kill()


def test_the_turn_begins_on_the_head_of_its_release(served, runner, held):
    hold, refresh = held
    served.repository.commit({"task.md": "Late."})
    hold.release()
    (request,) = runner.finish().requests
    assert "Late." in user_texts(request)
    assert refresh.wait(DEADLINE_SECONDS) == 0


def test_a_failed_fetch_fails_the_run(tmp_path, runner, held):
    hold, _ = held
    (tmp_path / "secret/token").write_text("expired-token")
    hold.release()
    finished = runner.finish()
    assert (finished.ending, finished.requests) == (("Failed", "CheckoutFailed"), [])
    assert "refused the token" in finished.statement.verdict.summary


def test_the_container_goes_with_a_cancelled_run(runner, held):
    hold, refresh = held
    hold.release(Claim(granted=False))
    assert runner.finish().ending == ("Cancelled", "Withdrawn")
    assert refresh.wait(DEADLINE_SECONDS) == 0


@pytest.mark.parametrize("asked", [b"", b"a request\n"])
async def test_a_server_that_is_a_command_starts_with_its_first_request(tmp_path, asked):
    def gateway(_, writer):
        writer.write(asked)
        writer.close()

    heard = tmp_path / "heard"
    async with await asyncio.start_unix_server(gateway, tmp_path / "socket"):
        await bridge(McpServer(command="tee", args=[str(heard)]), tmp_path / "socket", on_demand=True)
    assert (heard.read_bytes() if heard.exists() else None) == (asked or None)
