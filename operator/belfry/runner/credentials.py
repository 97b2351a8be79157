"""The model's key and address come from a Secret that someone typed, with the slips that go with that."""

from collections.abc import MutableMapping

from belfry.model.names import MODEL_KEY, MODEL_URL


def tidy_credentials(environment: MutableMapping[str, str]) -> None:
    """Mends in place, as the SDK can add variables but not remove one. Raises ValueError, which never quotes them."""
    for name in (MODEL_KEY, MODEL_URL):
        # `echo` and --from-file leave a newline at the end.
        if value := environment.pop(name, "").strip():
            environment[name] = value
    if MODEL_KEY not in environment:
        raise ValueError(f"{MODEL_KEY} is empty; put the key into the Project's Secret")
    if not all("!" <= character <= "~" for character in environment[MODEL_KEY]):
        raise ValueError(f"{MODEL_KEY} holds a space, a line break or a character outside ASCII; mend the Secret")
    if not environment.get(MODEL_URL, "https://").lower().startswith(("http://", "https://")):
        raise ValueError(f"{MODEL_URL} must start with http:// or https://; mend the Secret")
