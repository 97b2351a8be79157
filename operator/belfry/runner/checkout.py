"""The init container's command: clones the Project's repository into the workspace, or reports why it cannot."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from belfry.core.git_remotes import check_branch, check_git_url
from belfry.core.problems import listed, unparsed
from belfry.model import names
from belfry.model.pods import Git
from belfry.model.run import Report, Setup
from belfry.runner.checkout_access import Access, CheckoutFailed, access_to
from belfry.runner.checkout_faults import explained, is_transient, lacks_branch
from belfry.runner.reports import TERMINATED, failed, printable, termination_message

# Less than a pod has to start, so that a slow clone is reported as that.
LIMIT_SECONDS = 240
PAUSES_SECONDS = (1, 3)
IDENTITY = {"user.name": "Belfry", "user.email": "belfry@localhost"}
BRANCHES_SHOWN = 10


class GitFailed(Exception):
    """The text is what git printed."""


def main() -> int:
    # A container's first process drops signals that it has no handler for.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(check_out_the_workspace())
    except (CheckoutFailed, OSError) as error:
        return _report(failed("CheckoutFailed", str(error)))
    except KeyboardInterrupt:
        return _report(TERMINATED)
    return 0


def check_out_the_workspace(*, again: bool = False) -> str:
    setup = Path(os.environ.get("BELFRY_SETUP_DIR") or names.SETUP_DIR, names.SETUP_NAME)
    git = Setup.model_validate_json(setup.read_bytes()).git
    assert git
    secret_dir = Path(os.environ.get("BELFRY_GIT_SECRET_DIR") or names.GIT_SECRET_DIR)
    return check_out(git, secret_dir, Path(os.environ.get("BELFRY_WORKSPACE_DIR") or names.WORKSPACE_DIR), again=again)


def check_out(git: Git, secret_dir: Path, workspace: Path, *, again: bool = False) -> str:
    """Returns a line for the log. Raises CheckoutFailed. `again` is for a checkout that nothing has worked in yet."""
    fields = ("workspace.git.url", check_git_url, git.url), ("workspace.git.branch", check_branch, git.branch)
    if problems := unparsed(*fields):
        raise CheckoutFailed(listed(problems))
    with TemporaryDirectory() as scratch:
        try:
            checkout = _Checkout(git, access_to(git, secret_dir, Path(scratch)), workspace)
            return checkout.update() if again else checkout.make()
        except GitFailed as error:
            raise CheckoutFailed(f"cannot clone {git.url}: {explained(git, str(error))}") from None


class _Checkout:
    def __init__(self, git: Git, access: Access, workspace: Path) -> None:
        self._remote, self._access, self._workspace = git, access, workspace
        self._deadline = time.monotonic() + LIMIT_SECONDS

    def make(self) -> str:
        url, branch = self._remote.url, self._remote.branch
        try:
            self._clone(branch)
        except GitFailed as error:
            if not lacks_branch(str(error)):
                raise
            if branches := self._branches():
                cause = f'{url} has no branch "{branch}"; set workspace.git.branch to one of {branches}'
                raise CheckoutFailed(cause) from None
            # The run's first commit will begin the branch.
            self._clone(None)
            self._git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        commit = self._commit()
        if not commit and (branches := self._branches()):
            raise CheckoutFailed(f"{url} has no default branch; set workspace.git.branch to one of {branches}")
        for key, value in IDENTITY.items():
            self._git("config", key, value)
        # A shallow clone tracks one branch, and would not know the one that the run pushes.
        self._git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        return f"Checked out {url} at {commit}" if commit else f"Checked out {url}, which is empty"

    def update(self) -> str:
        url, depth = self._remote.url, self._remote.depth
        branch, commit = self._git("branch", "--show-current"), self._commit()
        ref = f"refs/heads/{branch}" if branch else f"refs/tags/{self._remote.branch}"
        listing = self._git_with_retries("ls-remote", "--symref", "--", url, "HEAD", ref, f"{ref}^{{}}")
        lines = [line.split("\t") for line in listing.splitlines()]
        heads = [target for target, name in lines if name.removesuffix("^{}") == ref]
        still_wanted = self._remote.branch or [f"ref: {ref}", "HEAD"] in lines
        if still_wanted and commit in heads and depth:
            return f"{url} is still at {commit}"
        if not (still_wanted and branch and commit and heads):
            # Rare: another default branch, a moved tag, a branch that has come or gone. A clone knows them all.
            self._clear()
            return self.make()
        tracking = f"refs/remotes/origin/{branch}"
        everything = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]
        wanted = [f"--depth={depth}", "--", url, f"+{ref}:{tracking}"] if depth else ["--prune", "--", url, *everything]
        self._git_with_retries("fetch", "--quiet", "--no-recurse-submodules", "--no-auto-gc", *wanted)
        self._git("reset", "--quiet", "--hard", tracking, "--")
        return f"Updated {url} to {self._commit()}"

    def _commit(self) -> str:
        return self._git("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--")

    def _clear(self) -> None:
        for entry in self._workspace.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()

    def _clone(self, branch: str | None) -> None:
        options = [f"--branch={branch}"] if branch else []
        options += [f"--depth={self._remote.depth}"] if self._remote.depth else []
        self._git_with_retries("clone", "--quiet", "--no-recurse-submodules", *options, "--", self._remote.url, ".")

    def _branches(self) -> str:
        lines = self._git_with_retries("ls-remote", "--heads", "--", self._remote.url).splitlines()
        shown = [line.partition("refs/heads/")[2] for line in lines[:BRANCHES_SHOWN]]
        return ", ".join(shown) + (", ..." if len(lines) > BRANCHES_SHOWN else "")

    def _git_with_retries(self, *arguments: str) -> str:
        for pause in PAUSES_SECONDS:
            try:
                return self._git(*arguments)
            except GitFailed as error:
                if not is_transient(str(error)):
                    raise
                print(f"Trying again in {pause} s: {printable(str(error))}")
                time.sleep(pause)
        return self._git(*arguments)

    def _git(self, *arguments: str) -> str:
        with subprocess.Popen(
            ["git", *arguments], cwd=self._workspace, env=self._access.environment, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace",
        ) as process:  # fmt: skip
            try:
                output, errors = process.communicate(timeout=self._deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                mend = "check that pods may connect to it, or lower workspace.git.depth"
                raise CheckoutFailed(f"{self._remote.url} was not cloned within {LIMIT_SECONDS} s; {mend}") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            for secret in self._access.secrets:
                errors = errors.replace(secret, "[redacted]")
            raise GitFailed(errors.strip())
        return output.strip()


def _report(report: Report) -> int:
    print(printable(report.summary))
    Path(names.REPORT_FILE).write_bytes(termination_message(report.model_copy(update={"cost_usd": 0})))
    return 1


if __name__ == "__main__":
    sys.exit(main())
