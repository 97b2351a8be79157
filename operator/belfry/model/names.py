"""Names that more than one part of Belfry has to agree on. Users may rely on them too."""

GROUP = "belfry.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

TRIGGER_LABEL = f"{GROUP}/trigger"
TRIGGER_UID_LABEL = f"{GROUP}/trigger-uid"
PROJECT_LABEL = f"{GROUP}/project"

# On Triggers, by users.
RUN_REQUESTED = f"{GROUP}/run-requested"
PAUSED = f"{GROUP}/paused"
SNOOZE_UNTIL = f"{GROUP}/snooze-until"

# On Triggers that come from a ConfigMap.
ORIGINAL_NAME = f"{GROUP}/name"
SOURCE_FILE = f"{GROUP}/source-file"
SOURCE_FAULT = f"{GROUP}/source-fault"

# On Jobs, pods and CronJobs.
DUE_AT = f"{GROUP}/due-at"
STOPPED = f"{GROUP}/stopped"
IN_ORDER = f"{GROUP}/in-order"
SCHEDULED_AT = f"{GROUP}/scheduled-at"
TURN = f"{GROUP}/turn"

MODEL_KEY = "ANTHROPIC_API_KEY"
MODEL_URL = "ANTHROPIC_BASE_URL"

AGENT_CONTAINER = "agent"
WORKSPACE_DIR = "/workspace"
HOME_DIR = "/home/agent"
PROMPTS_DIR = "/run/prompts"
TURN_FILE = "/run/belfry/turn.json"
REPORT_FILE = "/dev/termination-log"
