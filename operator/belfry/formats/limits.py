"""How much one ConfigMap may ask of the operator, which reads those of every tenant in one process."""

MAX_FILE_BYTES = 1024 * 1024
MAX_ENTRIES = 2_000
MAX_NAME_CHARACTERS = 253
MAX_DEPTH = 64
MAX_ALIAS_BYTES = 4 * 1024 * 1024
MAX_FAULTS_PER_ENTRY = 10

TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, which is the limit"
