"""The process that evaluates CEL. The kernel ends it when it goes past a limit, and it ends with its input."""

import json
import resource
import signal
import sys
from contextlib import suppress
from hashlib import sha256

from belfry.core.expressions import evaluate, program_of

CPU_SECONDS = 1
MEMORY_MIB = 384
OUT_OF_MEMORY = 12


def serve() -> None:
    program_of("true")  # so that loading the library is not charged to the first expression
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MIB * 2**20,) * 2)
    for line in sys.stdin.buffer:
        field, source, headers, size = json.loads(line)
        document = sys.stdin.buffer.read(size)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            value = evaluate(field, source, headers, document)
            # A key may be as long as the body, and only its identity matters.
            answer = [value and sha256(value.encode()).hexdigest() if isinstance(value, str) else value, None]
        except MemoryError:
            sys.exit(OUT_OF_MEMORY)
        except BaseException as error:  # A panic in Rust is no Exception.
            answer = [None, str(error)[:500] or type(error).__name__]
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve()
