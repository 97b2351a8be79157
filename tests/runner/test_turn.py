"""What a turn sends to the model, and what it reports when it goes well."""

import random
import struct
import zlib

import pytest

from belfry.model import names
from support.runner import DUMMY_KEY
from support.script import call, script


def first_prompt(run):
    content = run.requests[0]["body"]["messages"][0]["content"]
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def noise_png(side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + random.Random(row).randbytes(3 * side) for row in range(side))
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_a_turn_logs_its_steps_and_reports_answer_and_cost(runner):
    (runner.workspace / "notes").write_text("bell at noon")
    run = runner.run(script(call("Read", file_path="notes"), {"say": "It rings at noon."}), tools=["Read"])
    assert run.ending == ("Succeeded", None)
    assert run.report.summary == "It rings at noon."
    assert run.report.cost_usd > 0
    assert run.report.refused_tools is None
    assert "unattended" in str(run.requests[0]["body"]["system"])
    for line in (
        'agent calls Read {"file_path": "notes"}',
        "Read returned: 1 bell at noon",
        "agent: It rings at noon.",
    ):
        assert line in run.log


@pytest.mark.parametrize(
    "prompt",
    ["/context", "--help", "$(ANTHROPIC_API_KEY) ${HOME} `id` @/etc/passwd", "!ls\n\t鐘 🔔\n", "bell " * 26_000],
    ids=["command", "flag", "expansions", "shell and unicode", "long"],
)
def test_a_prompt_arrives_letter_for_letter(runner, prompt):
    run = runner.run(prompt)
    assert first_prompt(run) == prompt
    assert not runner.model.requests("root:x:0")


def test_the_model_is_one_value_and_never_a_flag(runner):
    run = runner.run("Hello.", model="--tools=default")
    assert run.requests[0]["body"]["model"] == "--tools=default"
    assert run.offered == set()


def test_credentials_may_end_in_a_newline(runner):
    runner.gateway_environment[names.MODEL_KEY] += "\n"
    runner.gateway_environment[names.MODEL_URL] += "\n"
    run = runner.run("Hello.")
    assert run.ending == ("Succeeded", None)
    assert run.requests[0]["headers"]["x-api-key"] == DUMMY_KEY


def test_any_answer_makes_a_valid_report_and_a_harmless_log(runner):
    run = runner.run(script({"say": "start \x1b[2J \0 \ud83d " + "🔔" * 5000}))
    assert run.report.summary.startswith("start")
    assert run.report.summary.endswith("🔔…")
    assert "\x1b" not in run.log


def test_a_run_waits_for_subagents_in_the_background(runner):
    late_write = script(call("Write", file_path="late", content="x") | {"sleep": 0.5})
    steps = call("Agent", description="test", prompt=late_write), {"say": "Started."}, {"say": "All done."}
    run = runner.run(script(*steps), tools=["Task", "Write"])
    assert run.report.summary == "All done."
    assert (runner.workspace / "late").exists()


def test_commands_in_the_background_end_with_the_turn(runner):
    tracked = call("Bash", command="sleep 600", run_in_background=True)
    detached = call("Bash", command="setsid sleep 600 >/dev/null 2>&1 &")
    run = runner.run(script(tracked, detached), tools=["Bash"])
    assert run.ending == ("Succeeded", None)
    assert len(run.requests) == 3
    assert "killed" not in run.log


def test_reading_an_image_does_not_overflow_the_sdk(runner):
    (runner.workspace / "noise.png").write_bytes(noise_png(400))
    run = runner.run(script(call("Read", file_path="noise.png")), tools=["Read"])
    assert run.ending == ("Succeeded", None)
    assert "Read returned: [image]" in run.log
