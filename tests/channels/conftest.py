import pytest

from sayso.channels import Channels, ContextSync
from tests.channels.support import Clock, FakeMailbox


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("SAYSO_DIR", str(tmp_path))
    monkeypatch.delenv("SAYSO_SESSION", raising=False)
    monkeypatch.delenv("SAYSO_CHANNELS", raising=False)


@pytest.fixture
def channels(tmp_path):
    return Channels(tmp_path)


@pytest.fixture
def write(channels):
    """Put a file in the folder as a program that knows nothing of Sayso would."""

    def write(name, content):
        path = channels.folder.path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def mailbox():
    mailbox = FakeMailbox()
    yield mailbox
    mailbox.set_down(True)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def sync(channels, mailbox, clock):
    with ContextSync(channels, session="one", mailbox=mailbox, clock=clock) as sync:
        yield sync
