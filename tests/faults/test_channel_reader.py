"""Whatever a channel's file holds, the model gets a block that is sound and within its budget."""

import json
import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.channels import BLOCK_CHARS, Channels, ContextSync, to_text
from tests.faults.conftest import DEPTH

KEYS = ["header", "priority", "data", "events", "event_id", "ref_id", "origin", "status", "id"]
TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(["hub", "high", "\ud83d", "x" * 9000])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS) | TEXT, inner, max_size=4)
    ),
    max_leaves=12,
)
EVENTS = st.lists(VALUES, max_size=4).map(lambda events: {"data": {"events": events}})


@st.composite
def files(draw):
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    content = json.dumps(draw(VALUES | EVENTS)).encode(encoding)
    cut = draw(st.integers(0, len(content)))
    return draw(st.sampled_from([content, content[:cut] + draw(st.binary(max_size=3)), content]))


@settings(max_examples=150 * DEPTH)
@given(st.sampled_from(["system", "goal", "email", "mcp.sayso", "soul"]), files())
def test_any_file_is_shown_or_named_and_harms_no_other(channel, content):
    with tempfile.TemporaryDirectory() as folder:
        channels = Channels(folder)
        channels.publish("cron", header="Sound", priority="high")
        channels.path(channel).write_bytes(content)
        sync = ContextSync(channels, session="s")
        block = sync.news()
        assert block["notifications"]["cron"]["header"] == "Sound"
        assert channel in block["notifications"] or channel in block["_notification_guidance"]
        assert {each["origin"] for each in block["notifications"].values()} == {"file"}
        assert len(to_text(block)) <= BLOCK_CHARS
        json.dumps(block, allow_nan=False, ensure_ascii=False).encode()

        assert sync.system(action="dismiss", channel=channel)["status"] in ("ok", "error")
        event_id = channels.add_event("Later", source="test")
        assert event_id in to_text(channels.collect()["system"])
