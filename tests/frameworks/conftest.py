import pytest


@pytest.fixture
def hub(sqlite_hub, monkeypatch):
    monkeypatch.setenv("SAYSO_PROJECT", "/srv/shop")
    return sqlite_hub


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    """Whatever the developer has set, no framework sends traces anywhere."""
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")


@pytest.fixture
def answer(hub):
    """As the person: wait for the next card, and press."""

    def press(value, **more):
        card = hub.owner.next_card()
        hub.owner.request_respond(notification_id=card["notification_id"], value=value, **more)
        return card

    return press
