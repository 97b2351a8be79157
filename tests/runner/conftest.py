"""Contract tests: the real SDK against the scripted model. They must pass before the SDK's pin moves."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from scripted_model import ScriptedModel, serving

from support.runner import LocalRunner


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    with serving() as model:
        yield model


@pytest.fixture
def runner(tmp_path: Path, model: ScriptedModel) -> Iterator[LocalRunner]:
    runner = LocalRunner(tmp_path, model)
    yield runner
    runner.stop()
