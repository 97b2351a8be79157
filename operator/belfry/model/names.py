"""Names that more than one part of Belfry has to agree on. Users may rely on them too."""

GROUP = "belfry.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

TRIGGER_LABEL = f"{GROUP}/trigger"
TRIGGER_UID_LABEL = f"{GROUP}/trigger-uid"

SCHEDULED_AT = f"{GROUP}/scheduled-at"
TURN = f"{GROUP}/turn"

MODEL_KEY = "ANTHROPIC_API_KEY"
MODEL_URL = "ANTHROPIC_BASE_URL"

AGENT_CONTAINER = "agent"
WORKSPACE_DIR = "/workspace"
HOME_DIR = "/home/agent"
TURN_FILE = "/run/belfry/turn.json"
REPORT_FILE = "/dev/termination-log"
