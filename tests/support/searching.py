"""Has a run look for the test's own secrets in its container, and reads what its tools told the model."""

import shlex

from support.script import call

# A variable that the search has to find, or its finding nothing else would prove nothing.
CONTROL = {"name": "SEARCH_CONTROL", "value": "planted-control-91d3"}
_SEARCH = """
import base64, glob, os, sys
wanted = {name: bytes.fromhex(value) for name, value in (pair.split("=") for pair in sys.argv[1:])}
paths = glob.glob("/proc/[0-9]*/environ") + glob.glob("/proc/[0-9]*/cmdline")
for top in ("/workspace", "/home", "/tmp", "/run", "/etc", "/dev/shm"):
    paths += [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
texts = list(os.environb.values())
for path in filter(os.path.isfile, paths):
    try:
        texts.append(open(path, "rb").read())
    except OSError:
        pass
print("found:", *(n for n, v in wanted.items() if any(v in text or base64.b64encode(v) in text for text in texts)))
"""


def search_for(*secrets):
    """A step that prints "found: control" if none of them is there. They are in hex, as the prompt is searched too."""
    wanted = {"control": CONTROL["value"]} | {f"secret-{index}": value for index, value in enumerate(secrets)}
    pairs = (f"{name}={value.encode().hex()}" for name, value in wanted.items())
    return call("Bash", command=shlex.join(["python", "-c", _SEARCH, *pairs]))


def tool_results(request):
    contents = [message["content"] for message in request["body"]["messages"] if isinstance(message["content"], list)]
    results = [block["content"] for content in contents for block in content if block["type"] == "tool_result"]
    texts = [result if isinstance(result, str) else "".join(b.get("text", "") for b in result) for result in results]
    return [text.partition("<system-reminder>")[0].strip() for text in texts]
