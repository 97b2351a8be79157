"""The watcher on a temporary folder, with a stand-in for the operator and a clock that the test turns."""

import fcntl
import json
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from itertools import count

import pytest

from belfry.core.prompts import MAX_PROMPT_BYTES
from belfry.model.channels import MAX_FILE_BYTES, MESSAGES_ROUTE
from belfry.runner.watcher.folders import Folders
from belfry.runner.watcher.rounds import PATIENCE_SECONDS, QUIET_SECONDS, Rounds
from belfry.runner.watcher.sending import NotStored, Sender
from support.receivers import Receiver

FORK = multiprocessing.get_context("fork")


class Watcher:
    def __init__(self, root, send):
        self.now, self.folders = 0, Folders(root)
        self.rounds = Rounds(self.folders, send, lambda: self.now)

    def go(self, seconds=QUIET_SECONDS):
        """Looks, lets that time pass, and looks again."""
        self.rounds.go()
        self.now += seconds
        self.rounds.go()


@pytest.fixture
def peer():
    with Receiver(202) as peer:
        yield peer


@pytest.fixture
def send(peer, tmp_path):
    (tmp_path / "token").write_text("dummy\n")
    return Sender(f"http://{peer.address}", tmp_path / "token").send


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    return folder


@pytest.fixture
def watcher(inbox, send):
    return Watcher(inbox, send)


def drop(inbox, name, message):
    (inbox / name).write_text(json.dumps({"message": message}))


def fires(peer):
    """As the operator counts them: one for each id."""
    return list({sent["id"]: sent["message"] for sent in peer.taken}.values())


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def test_a_file_is_sent_with_the_token_and_then_moved(inbox, watcher, peer):
    drop(inbox, "a.json", "hello")
    watcher.go()
    ((path, headers),) = peer.requests
    assert (path, headers["Authorization"], fires(peer)) == (MESSAGES_ROUTE, "Bearer dummy", ["hello"])
    assert files(inbox) == [".processed/a.json"]


@pytest.mark.parametrize("name", ["a.json", "é" * 125 + ".json"])
def test_a_later_file_of_the_same_name_and_content_is_new_and_overwrites_nothing(inbox, watcher, peer, name):
    for _ in range(3):
        drop(inbox, name, "again")
        watcher.go()
    assert fires(peer) == ["again"] * 3
    assert len(files(inbox / ".processed")) == 3


def test_files_go_in_order_of_arrival_whatever_their_name_and_age(inbox, watcher, peer):
    latest = 0
    for age, name in enumerate("cab"):
        drop(inbox, f"{name}.json", name)
        path = inbox / f"{name}.json"
        os.utime(path, (1000 - age, 1000 - age))
        while path.stat().st_ctime_ns <= latest:  # the kernel's clock is coarse
            path.chmod(0o644)
        latest = path.stat().st_ctime_ns
    watcher.go()
    assert fires(peer) == ["c", "a", "b"]


@pytest.mark.parametrize("name", ["A.JSON", "two words.json", "line\nbreak.json", "-r.json", os.fsdecode(b"\xff.json")])
def test_odd_names(inbox, watcher, peer, name):
    drop(inbox, name, "hello")
    watcher.go()
    assert (fires(peer), files(inbox)) == (["hello"], [f".processed/{name}"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_from_windows(inbox, watcher, peer, encoding):
    (inbox / "a.json").write_bytes('{\r\n "id": 7,\r\n "message": "Grüße"\r\n}\r\n'.encode(encoding))
    watcher.go()
    assert fires(peer) == ["Grüße"]


def test_other_files_are_left_alone(inbox, watcher, peer):
    (inbox / "folder.json").mkdir()
    names = [".hidden.json", "a.json.tmp", "a.txt", "folder.json/a.json"]
    for name in names:
        drop(inbox, name, "hello")
    watcher.go(PATIENCE_SECONDS)
    assert (peer.requests, files(inbox)) == ([], names)


def test_a_slow_writer_is_waited_for_and_holds_up_no_other(inbox, watcher, peer):
    with (inbox / "slow.json").open("wb", buffering=0) as slow:
        drop(inbox, "quick.json", "quick")
        for piece in (b"", b'{"mess', b'age": "sl\xc3', b'\xb6w"'):
            slow.write(piece)
            watcher.go(PATIENCE_SECONDS - 1)
            assert (fires(peer), files(inbox)) == (["quick"], [".processed/quick.json", "slow.json"])
        slow.write(b"}")
    watcher.go()
    assert fires(peer) == ["quick", "slöw"]


def test_a_locked_file_waits_however_long(inbox, watcher, peer):
    drop(inbox, "a.json", "hello")
    with (inbox / "a.json").open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        watcher.go(10 * PATIENCE_SECONDS)
        assert files(inbox) == ["a.json"]
    watcher.go()
    assert fires(peer) == ["hello"]


BAD = {
    "not JSON": (b'{"message": ', "not JSON: Expecting value: line 1 column 13"),
    "empty": (b"", "not JSON"),
    "nested": (b"[" * 100_000, "not JSON"),
    "Latin-1": (b'{"message": "\xe9"}', "not UTF-8"),
    "list": (b'[["message", "hello"]]', "not a JSON object"),
    "none": (b'{"text": "hello"}', 'no "message"'),
    "two": (b'{"message": "a", "message": "b"}', 'more than one "message"'),
    "number": (b'{"message": 7}', "not a string"),
    "blank": (b'{"message": " \\n"}', "is empty"),
    "surrogate": (b'{"message": "\\ud83d"}', "half a surrogate pair"),
    "long": (b'{"message": "%s"}' % (b"x" * (MAX_PROMPT_BYTES + 1)), "the limit is 131,072"),
    "large": (b" " * (MAX_FILE_BYTES + 1), "larger than the limit"),
}


@pytest.mark.parametrize(("content", "reason"), BAD.values(), ids=BAD)
def test_a_bad_file_fails_with_its_reason(inbox, watcher, peer, content, reason):
    (inbox / "a.json").write_bytes(content)
    watcher.go(PATIENCE_SECONDS)
    assert (peer.requests, files(inbox)) == ([], [".failed/a.json", ".failed/a.json.reason.txt"])
    assert reason in (inbox / ".failed/a.json.reason.txt").read_text()


def test_a_link_and_a_pipe_fail_unopened(inbox, watcher, peer):
    drop(inbox.parent, "outside.json", "hello")
    (inbox / "link.json").symlink_to(inbox.parent / "outside.json")
    os.mkfifo(inbox / "pipe.json")
    watcher.go()
    assert peer.requests == []
    assert "symbolic link" in (inbox / ".failed/link.json.reason.txt").read_text()
    assert "pipe" in (inbox / ".failed/pipe.json.reason.txt").read_text()


def test_an_unreadable_file_fails(inbox, send):
    def as_a_user():
        os.chdir(inbox)
        if os.getuid() == 0:
            os.setuid(65532)
        Watcher(inbox.relative_to(inbox), send).go(PATIENCE_SECONDS)

    inbox.chmod(0o777)
    (inbox / "a.json").touch(0)
    assert in_a_process(as_a_user) == 0
    assert "may not read it" in (inbox / ".failed/a.json.reason.txt").read_text()


@pytest.mark.parametrize("status", [200, 401, 409, 429, 503])
def test_files_wait_until_the_operator_has_stored_them(inbox, watcher, peer, status):
    for name in "ab":
        drop(inbox, f"{name}.json", name)
    peer.status = status
    with pytest.raises(NotStored, match=str(status)):
        watcher.go()
    assert files(inbox / ".processed") == []
    peer.status = 202
    watcher.go()
    assert (fires(peer), files(inbox)) == (["a", "b"], [".processed/a.json", ".processed/b.json"])


def test_a_full_queue_does_not_cost_a_listing_for_each_file(inbox):
    answers, sent, listings = count(), [], count()

    def every_other(message):
        if next(answers) % 2:
            raise NotStored
        sent.append(message)

    for number in range(300):
        drop(inbox, f"{number}.json", "hello")
    watcher = Watcher(inbox, every_other)
    dropped = watcher.folders.dropped
    watcher.folders.dropped = lambda: next(listings) < 4 and dropped()
    while len(sent) < 300:
        with suppress(NotStored):
            watcher.go()
    assert next(listings) <= 4


def in_a_process(work):
    process = FORK.Process(target=work)
    process.start()
    process.join()
    return process.exitcode


def interrupted_at(step, interruption, watcher):
    """Ends with 0 if the watcher's work has fewer steps. A step is any call on a file or a socket."""
    steps = count()

    def hook(event, _):
        if event.startswith(("os.", "open", "socket.connect", "http.client.send")) and next(steps) == step:
            interruption()

    def work():
        watcher.rounds.go()
        watcher.now += QUIET_SECONDS
        sys.addaudithook(hook)
        watcher.rounds.go()
        os._exit(int(next(steps) > step) * 3)

    return in_a_process(work)


@pytest.mark.parametrize("interruption", ["a kill", "a second watcher"])
def test_each_file_fires_once_with_an_interruption_at_any_step(tmp_path, peer, send, interruption):
    for step in count():
        (inbox := tmp_path / str(step)).mkdir()
        peer.taken.clear()
        drop(inbox, "bad.json", 7)
        drop(inbox, "good.json", "first")
        kill, other = lambda: os.kill(os.getpid(), signal.SIGKILL), Watcher(inbox, send)
        ending = interrupted_at(step, kill if interruption == "a kill" else other.go, Watcher(inbox, send))
        assert ending in (0, 3, -signal.SIGKILL), step
        successor = Watcher(inbox, send)
        successor.go()
        successor.go()
        assert fires(peer) == ["first"], step
        assert files(inbox) == [".failed/bad.json", ".failed/bad.json.reason.txt", ".processed/good.json"], step
        assert list((inbox / ".sending").iterdir()) == []
        if ending == 0:
            break
    assert step > 20


def test_a_folder_of_its_own_that_is_a_link_is_refused(inbox):
    (inbox / ".processed").symlink_to(inbox.parent)
    with pytest.raises(OSError, match="symbolic link"):
        Folders(inbox).check()
