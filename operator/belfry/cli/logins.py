"""Who the user is, by their kubeconfig: to the API server, and in a form that can be passed on to the operator."""

import logging
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from logging.handlers import BufferingHandler
from pathlib import Path

import aiohttp
import yaml
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.config import incluster_config, kube_config
from kubernetes.aio.config.config_exception import ConfigException

from belfry.cli.failures import Failure
from belfry.cluster.reviews import PROOF_PREFIX
from belfry.model.base import Json

_IMPERSONATION = ("as", "as-uid", "as-groups", "as-user-extra")


@dataclass(frozen=True, slots=True)
class Login:
    configuration: Configuration
    context: str | None
    namespace: str

    @property
    def authorization(self) -> str | None:
        """For the API server, which learns of a certificate through TLS."""
        return self.configuration.api_key.get("BearerToken")

    def credential(self) -> str:
        """For the operator."""
        scheme, _, token = (self.authorization or "").partition(" ")
        if scheme.lower() == "bearer":
            return f"Bearer {token}"
        certificate, key = self.configuration.cert_file, self.configuration.key_file
        if not (certificate and key):
            raise Failure(f"the context {self.context} has no token and no client certificate; log in, or use another")
        from belfry.cluster import proofs  # slow to load, and of no use with a token

        try:
            proof = proofs.sign(Path(certificate).read_bytes(), Path(key).read_bytes(), datetime.now(UTC))
        except (proofs.BadProof, OSError) as error:
            raise Failure(f"{error}; use a context with a token") from None
        return f"Bearer {PROOF_PREFIX}{proof}"


async def log_in(kubeconfig: str | None, context: str | None) -> Login:
    paths = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = _files(paths)
    configuration = Configuration()
    # Like kubectl, which accepts the authorities of clusters that Python's strict rules would not.
    configuration.disable_strict_ssl_verification = True
    try:
        if files:
            return await _from_files(files, context, configuration)
        if kubeconfig or context or "KUBERNETES_SERVICE_HOST" not in os.environ:
            raise Failure(f"there is no kubeconfig at {paths}; set KUBECONFIG, or pass --kubeconfig")
        return _from_pod(configuration)
    except (ConfigException, OSError, ValueError, TypeError, AttributeError, LookupError, yaml.YAMLError) as error:
        raise Failure(f"cannot use the kubeconfig {paths}: {error}; check it with `kubectl config view`") from None
    except aiohttp.ClientError as error:
        raise Failure(f"cannot renew the kubeconfig's token: {error}; log in again") from None


def _files(paths: str) -> list[str]:
    named = (Path(path).expanduser() for path in paths.split(os.pathsep) if path)
    return [str(path) for path in named if path.is_file() and path.stat().st_size]


def _from_pod(configuration: Configuration) -> Login:
    incluster_config.load_incluster_config(client_configuration=configuration)
    return Login(configuration, None, Path(incluster_config.SERVICE_TOKEN_FILENAME).with_name("namespace").read_text())


async def _from_files(files: list[str], context: str | None, configuration: Configuration) -> Login:
    merged = kube_config.KubeConfigMerger(os.pathsep.join(files))
    written: list[Json] = list(merged.config_files.values())
    # The library takes the last file's current context, and kubectl the first's.
    context = context or next(filter(None, (each.get("current-context") for each in written)), None)
    if not context or (chosen := _named(written, "context", context)) is None:
        missing = f'no context "{context}"' if context else "no current context"
        raise Failure(f"the kubeconfig has {missing}; pass --context with one of `kubectl config get-contexts`")
    user = _named(written, "user", chosen.get("user")) or {}
    if any(user.get(field) for field in _IMPERSONATION):
        raise Failure(f"the context {context} impersonates someone, which belfry cannot do; use one without `as`")
    loader = kube_config.KubeConfigLoader(
        merged.config, context, config_base_path=None, config_persister=lambda _: merged.save_changes()
    )
    # The library only logs that a plugin has failed, and goes on as nobody.
    complaints, log = BufferingHandler(100), logging.getLogger(kube_config.__name__)
    complaints.setLevel(logging.ERROR)
    log.addHandler(complaints)
    try:
        await loader.load_and_set(configuration)
    finally:
        log.removeHandler(complaints)
    if complaints.buffer:
        raise Failure(
            f"the credential plugin of {context} has failed: {complaints.buffer[0].getMessage()}; log in again"
        )
    if token := configuration.api_key.get("BearerToken"):
        configuration.api_key["BearerToken"] = token.strip()  # a file ends in a newline
    return Login(configuration, context, chosen.get("namespace") or "default")


def _named(written: list[Json], kind: str, name: str | None) -> Json | None:
    entries = (entry for each in written for entry in each.get(f"{kind}s") or [])
    return next((entry.get(kind) or {} for entry in entries if entry["name"] == name), None)
