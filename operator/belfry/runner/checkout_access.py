"""How git gets the checkout's credentials: through its environment alone, so that the clone keeps none of them."""

import os
import shlex
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from belfry.core.git_remotes import is_ssh
from belfry.model.pods import Git

# GitHub, GitLab and Gitea take any user's name with a token, and Bitbucket is told its own.
DEFAULT_USER = "x-access-token"
STALL_SECONDS = 30


class CheckoutFailed(Exception):
    """The text names what is wrong and the mend."""


@dataclass(frozen=True, slots=True)
class Access:
    environment: dict[str, str]
    secrets: tuple[str, ...] = ()
    """What a server could quote in an error."""


def access_to(git: Git, secret_dir: Path, scratch: Path) -> Access:
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(scratch),
        "LC_ALL": "C",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "https:http:ssh",
    }
    settings = {
        "safe.directory": "*",
        "core.hooksPath": os.devnull,
        "init.defaultBranch": "main",
        # The Authorization header would go wherever a redirect leads.
        "http.followRedirects": "false",
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": str(STALL_SECONDS),
    }
    secrets: tuple[str, ...] = ()
    if is_ssh(git.url):
        environment["GIT_SSH_COMMAND"] = _ssh_command(git, secret_dir, scratch)
    else:
        if _value(secret_dir / "ca.crt"):
            settings["http.sslCAInfo"] = str(secret_dir / "ca.crt")
        if token := _value(secret_dir / "token") or _value(secret_dir / "password"):
            login = b64encode((_value(secret_dir / "username") or DEFAULT_USER.encode()) + b":" + token).decode()
            settings["http.extraHeader"] = f"Authorization: Basic {login}"
            secrets = token.decode(errors="replace"), login
    for index, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return Access(environment | {"GIT_CONFIG_COUNT": str(len(settings))}, secrets)


def _ssh_command(git: Git, secret_dir: Path, scratch: Path) -> str:
    # Copies, since ssh refuses a key that the group may read, that has CRLF, or that lacks its last newline.
    for key in ("ssh-privatekey", "known_hosts"):
        if not (value := _value(secret_dir / key)):
            raise CheckoutFailed(f'the Secret "{git.secret_name}" has no {key}, which an SSH URL needs; add it')
        (scratch / key).touch(mode=0o600)
        (scratch / key).write_bytes(value.replace(b"\r\n", b"\n") + b"\n")
    options = {
        "IdentityFile": scratch / "ssh-privatekey",
        "IdentitiesOnly": "yes",
        "UserKnownHostsFile": scratch / "known_hosts",
        "GlobalKnownHostsFile": os.devnull,
        "StrictHostKeyChecking": "yes",
        "BatchMode": "yes",
        "ConnectTimeout": STALL_SECONDS,
        "ServerAliveInterval": STALL_SECONDS // 3,
    }
    return shlex.join(["ssh", "-F", os.devnull, *(f"-o{name}={value}" for name, value in options.items())])


def _value(file: Path) -> bytes:
    return file.read_bytes().strip() if file.exists() else b""
