"""Which deployment tool owns an object, and would undo a change that is made behind its back."""

from sys import intern

from belfry.model.base import Json

FLUX = "kustomize.toolkit.fluxcd.io"
# Flux's HelmRelease comes before Helm, whose marks it also leaves. app.kubernetes.io/instance is everyone's.
MARKS = (
    ("labels", f"{FLUX}/name", "the Flux Kustomization"),
    ("labels", "helm.toolkit.fluxcd.io/name", "the Flux HelmRelease"),
    ("annotations", "argocd.argoproj.io/tracking-id", "the Argo CD application"),
    ("labels", "argocd.argoproj.io/instance", "the Argo CD application"),
    ("annotations", "meta.helm.sh/release-name", "the Helm release"),
)


def manager_of(metadata: Json) -> str | None:
    if metadata.get("annotations", {}).get(f"{FLUX}/reconcile") == "disabled":
        return None
    for place, mark, tool in MARKS:
        if value := metadata.get(place, {}).get(mark):
            return intern(f'{tool} "{value.partition(":")[0][:253]}"')
    return None
