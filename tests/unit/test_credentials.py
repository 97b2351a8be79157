import pytest

from belfry.model.names import MODEL_KEY, MODEL_URL
from belfry.runner.credentials import tidy_credentials


@pytest.mark.parametrize("url", ["", "\n"])
def test_an_empty_base_url_is_unset(url):
    environment = {MODEL_KEY: "sk-dummy", MODEL_URL: url, "HOME": "/home/agent"}
    tidy_credentials(environment)
    assert environment == {MODEL_KEY: "sk-dummy", "HOME": "/home/agent"}


@pytest.mark.parametrize(
    ("name", "value"), [(MODEL_KEY, "sk-private\nrest"), (MODEL_KEY, "“sk-private”"), (MODEL_URL, "private:8080")]
)
def test_an_unusable_value_is_named_but_not_quoted(name, value):
    with pytest.raises(ValueError, match=name) as refusal:
        tidy_credentials({MODEL_KEY: "sk-dummy", name: value})
    assert "private" not in str(refusal.value)
