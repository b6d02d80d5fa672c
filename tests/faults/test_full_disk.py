"""No room to write, made by a limit on the size of a process's files."""

import resource
import subprocess

from tests.faults import crowd
from tests.support.hubs import SAYSO, in_background


def without_room(hub, *arguments, room=0):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = {"env": hub.environment(), "capture_output": True, "text": True, "timeout": 60}
    return subprocess.run([SAYSO, *arguments], preexec_fn=limit, **options)


def test_writes_are_refused_reads_go_on_and_it_recovers_by_itself(measured_hub):
    hub = measured_hub
    request_id = hub.agent.consent_request(operation="pay", reason="r")["request_id"]
    waiting = in_background(hub.agent.request_poll, request_id=request_id, timeout_seconds=60)
    crowd.until_waiting(hub, 1)
    crowd.limit(hub, resource.RLIMIT_FSIZE, 500_000)
    kept = 1
    while (reply := hub.agent.post("notification_send", title="x", body="y" * 30_000)).is_success:
        kept += 1
    assert (kept > 1, reply.status_code) == (True, 503)
    assert "disk" in reply.json()["message"]

    crowd.limit(hub, resource.RLIMIT_FSIZE, 40_000)
    assert hub.owner.refused("request_respond", request_id=request_id, value="once")["code"] == 503
    assert hub.agent.request_poll(request_id=request_id)["status"] == "pending"
    assert hub.owner.get_notifications()["total_count"] == kept
    doctor = subprocess.run([SAYSO, "doctor"], env=hub.environment(), capture_output=True)
    assert (doctor.returncode, b"disk" in doctor.stdout) == (1, True)

    crowd.limit(hub, resource.RLIMIT_FSIZE, None)
    hub.owner.request_respond(request_id=request_id, value="deny")
    assert waiting.result()["value"] == "deny"
    hub.restart()
    assert hub.owner.get_notifications()["total_count"] == kept
    assert hub.agent.consent_list()["grants"] == []


def test_commands_name_the_cause_and_leave_no_half_file(sqlite_hub, tmp_path):
    hub = sqlite_hub
    hub.agent.notification_send(title="Kept", body="x" * 100_000)
    hub.stop()
    folder = tmp_path / "saved"
    folder.mkdir()
    for room, *command in [(0, "serve", "--port", "0"), (50_000, "backup", folder)]:
        done = without_room(hub, *command, room=room)
        assert done.returncode
        assert done.stderr.startswith("Error: "), done.stderr
        assert "disk" in done.stderr
    assert list(folder.iterdir()) == []

    subprocess.run([SAYSO, "backup", folder / "whole.db"], env=hub.environment(), check=True)
    assert "too large" in without_room(hub, "restore", folder / "whole.db", room=50_000).stderr
    assert hub.start().owner.get_notifications()["notifications"][0]["title"] == "Kept"


def test_a_channel_keeps_its_last_payload(sqlite_hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    publish = ["channel", "publish", "soul", "--header"]
    assert without_room(sqlite_hub, *publish, "First", room=1000).returncode == 0
    done = without_room(sqlite_hub, *publish, "x" * 2000, room=1000)
    assert done.stderr.startswith("Error: "), done.stderr
    assert "too large" in done.stderr
    assert "First" in (tmp_path / ".notification/soul.json").read_text()
