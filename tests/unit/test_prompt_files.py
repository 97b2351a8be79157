import pytest

from belfry.model.run import PromptFile
from belfry.runner.prompts import read_prompt
from support.kube import trigger
from support.simulation import Simulation


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "workspace/.paddock/triggers/sub").mkdir(parents=True)
    (tmp_path / "outside.md").write_text("Outside.")
    return tmp_path / "workspace/.paddock/triggers"


def read(folder, name):
    return read_prompt(PromptFile(root=str(folder.parent.parent), folder=".paddock/triggers", name=name, origin="here"))


@pytest.mark.parametrize("name", ["../x.md", "/etc/x.md", "a/../../x.md", "x.txt", "x.md\n"])
def test_a_bad_name_stalls(name):
    assert "spec.run.promptFile" in Simulation(trigger(run={"promptFile": name})).look().condition("Stalled").message


def test_a_file_saved_on_windows_and_a_link_within_the_folder_are_read(folder):
    (folder / "sub/a.MD").write_bytes("\ufeffOne.\r\nTwo.".encode())
    (folder / "link.md").symlink_to("sub/a.MD")
    assert read(folder, "sub/a.MD") == read(folder, "link.md") == "One.\nTwo."


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.symlink_to("../../../outside.md"), "leads out"),
        (lambda path: path.write_text(" \n"), "is empty"),
        (lambda path: path.write_text("x" * 200_000), "the limit is 131,072"),
        (lambda path: path.write_text("Hi", encoding="utf-16"), "UTF-8"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(folder, prepare, cause):
    prepare(folder / "a.md")
    with pytest.raises(ValueError, match=f'"a.md" in here .*{cause}'):
        read(folder, "a.md")


def test_the_folder_itself_may_not_lead_out(folder, tmp_path):
    folder.rename(tmp_path / "moved")
    folder.symlink_to(tmp_path)
    with pytest.raises(ValueError, match="leads out"):
        read(folder, "outside.md")
