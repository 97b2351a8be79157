"""Why a command cannot go on."""


class Failure(Exception):
    """Its message is one line, with the cause and the mend."""
