from generate import generated


def test_generated_files_are_current():
    assert [path.name for path, text in generated() if path.read_text() != text] == [], "run `make generate`"
