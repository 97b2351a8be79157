"""What the URL and the branch of a checkout may be. The operator and the checkout hold to the same rules."""

import re
from urllib.parse import urlsplit

from belfry.core.quoting import quoted

_USER, _HOST = r"\w[-\w.]*", r"(?:\w[-\w.]*|\[[0-9a-fA-F:.]+\])"
_SSH_URL = re.compile(rf"ssh://(?:{_USER}@)?{_HOST}(?::\d{{1,5}})?/[^-].*|{_USER}@{_HOST}:[^-:].*", re.ASCII)
# As git check-ref-format --branch has it.
_NOT_IN_A_BRANCH = re.compile(r"^[-/]|(^|/)\.|\.\.|//|@\{|[ ~^:?*\[\\]|\.lock(/|$)|[./]$|^@$|^HEAD$")


def is_ssh(url: str) -> bool:
    return not url.startswith(("https://", "http://"))


def check_http_url(url: str, credentials_go: str) -> None:
    """Never quotes the URL, which may hold a password."""
    if not url.startswith(("https://", "http://")):
        raise ValueError("has to start with https:// or http://")
    _check_is_one_word(url)
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("has no usable host and port; write https://host/path")
    if "@" in parts.netloc:
        raise ValueError(f"holds credentials, which anyone who may read a Job would see; put them in {credentials_go}")


def check_git_url(url: str) -> None:
    if not is_ssh(url):
        check_http_url(url, "the Secret that secretName names")
        if "?" in url or "#" in url:
            raise ValueError("has a query or a fragment; give the URL to clone, and a branch as branch")
        return
    _check_is_one_word(url)
    if not _SSH_URL.fullmatch(url):
        raise ValueError("is no URL to clone; write https://host/path, ssh://user@host/path or user@host:path")


def check_branch(branch: str) -> None:
    if not branch or branch == "HEAD":
        raise ValueError("names no branch; leave it out for the remote's default branch")
    if branch.startswith("refs/"):
        raise ValueError(f"{quoted(branch)} is a full reference; write only the name, such as main")
    if not branch.isprintable() or _NOT_IN_A_BRANCH.search(branch):
        raise ValueError(f"{quoted(branch)} cannot be the name of a branch; write it as `git branch` shows it")


def _check_is_one_word(url: str) -> None:
    if " " in url or not url.isprintable():
        raise ValueError("holds a space or a line break; remove it")
