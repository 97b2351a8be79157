"""The checkout against real git servers."""

import socket
from base64 import b64encode

import pytest

from belfry.model.pods import Git
from belfry.runner import checkout
from belfry.runner.checkout_access import CheckoutFailed
from support.git_servers import READ_TOKEN, HttpsGitServer, Repository, git, ssh_git_server


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


@pytest.fixture
def server(repository):
    with HttpsGitServer(repository, "127.0.0.1") as server:
        yield server


@pytest.fixture
def clone(tmp_path, server, monkeypatch):
    monkeypatch.setattr(checkout, "PAUSES_SECONDS", (0, 0))

    def clone(keys=None, **fields):
        for folder in ("secret", "workspace"):
            (tmp_path / folder).mkdir(exist_ok=True)
        for key, value in ({"token": f"{READ_TOKEN}\n", "ca.crt": server.certificate} | (keys or {})).items():
            (tmp_path / "secret" / key).write_bytes(value.encode())
        remote = Git(**{"url": server.url, "secret_name": "repository"} | fields)
        checkout.check_out(remote, tmp_path / "secret", tmp_path / "workspace")
        return tmp_path / "workspace"

    return clone


def failure(clone, keys=None, **fields):
    with pytest.raises(CheckoutFailed) as raised:
        clone(keys, **fields)
    return str(raised.value)


def test_the_default_branch_is_ready_for_a_commit_and_keeps_no_credential(repository, clone):
    repository.commit({"a.txt": "first"})
    repository.commit({"a.txt": "second"})
    workspace = clone(depth=1)
    git(workspace, "commit", "--allow-empty", "-m", "Mine")
    assert git(workspace, "branch", "--show-current") == "trunk"
    assert git(workspace, "log", "--format=%an").split() == ["Belfry", "Author"]
    kept = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    assert READ_TOKEN.encode() not in kept
    assert b64encode(f"x-access-token:{READ_TOKEN}".encode()) not in kept


def test_a_named_branch_with_a_password_after_an_outage(repository, server, clone):
    repository.commit({"a.txt": "trunk"})
    repository.commit({"a.txt": "release"}, "release/1.0")
    server.outages = 2
    workspace = clone({"token": "", "username": "me", "password": READ_TOKEN}, branch="release/1.0", depth=0)
    assert (workspace / "a.txt").read_text() == "release"


@pytest.mark.parametrize(("branch", "begun"), [(None, "trunk"), ("first", "first")])
def test_an_empty_repository(clone, branch, begun):
    assert git(clone(branch=branch), "branch", "--show-current") == begun


def test_a_default_branch_that_does_not_exist_is_no_empty_repository(repository, clone):
    repository.commit({"a.txt": ""}, "other")
    assert "has no default branch; set workspace.git.branch to one of other" in failure(clone)


@pytest.mark.parametrize(
    ("keys", "fields", "cause"),
    [
        ({}, {"branch": "main"}, 'has no branch "main"; set workspace.git.branch to one of trunk'),
        ({"token": "wrong-token"}, {}, 'refused the token in the Secret "repository"'),
        ({"token": ""}, {"secret_name": None}, "wants credentials"),
        ({"ca.crt": ""}, {}, "as ca.crt"),
        ({}, {"branch": "--upload-pack=true"}, "cannot be the name of a branch"),
        ({}, {"url": "ext::true"}, "is no URL to clone"),
        ({}, {"url": "file:///nowhere"}, "is no URL to clone"),
    ],
)
def test_a_failure_names_what_is_wrong(repository, clone, keys, fields, cause):
    repository.commit({"a.txt": ""})
    summary = failure(clone, keys, **fields)
    assert cause in summary
    assert "wrong-token" not in summary


@pytest.mark.parametrize(("name", "cause"), [("typo", "no such repository"), ("moved", "it redirects")])
def test_a_wrong_url_is_asked_once_and_leads_nowhere_else(server, clone, name, cause):
    summary = failure(clone, url=f"{server.origin}/{name}.git")
    assert f"{name}.git" in summary
    assert cause in summary
    assert [path.split("/")[1] for path in server.paths] == [f"{name}.git"]


def test_a_server_that_stays_down_is_tried_three_times(server, clone):
    server.outages = 10
    assert "cannot be reached" in failure(clone)
    assert len(server.paths) == 3


def test_a_silent_server_meets_the_time_limit(clone, monkeypatch):
    monkeypatch.setattr(checkout, "LIMIT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "not cloned within" in failure(clone, url=f"http://127.0.0.1:{silent.getsockname()[1]}/shop.git")


def test_ssh_needs_the_right_keys_in_any_line_ending(repository, clone):
    repository.commit({"a.txt": "over ssh"})
    with ssh_git_server(repository, "127.0.0.1") as (url, keys), ssh_git_server(repository, "127.0.0.1") as (_, other):
        for wrong, cause in [
            ({"known_hosts": ""}, "has no known_hosts"),
            ({"known_hosts": other["known_hosts"]}, "lacks this host's key"),
            ({"ssh-privatekey": other["ssh-privatekey"]}, "the server refused ssh-privatekey"),
            ({"ssh-privatekey": "not a key"}, "is no private key"),
        ]:
            assert cause in failure(clone, keys | wrong, url=url)
        pasted = {key: value.strip().replace("\n", "\r\n") for key, value in keys.items()}
        assert (clone(pasted, url=url) / "a.txt").read_text() == "over ssh"
