import pytest


@pytest.fixture(autouse=True)
def _no_addresses_in_the_environment(monkeypatch):
    for vendor in ("OPENAI", "ANTHROPIC", "GOOGLE", "OLLAMA"):
        for ending in ("BASE_URL", "API_BASE_URL", "API_HOST"):
            monkeypatch.delenv(f"{vendor}_{ending}", raising=False)
