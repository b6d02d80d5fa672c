import os
import re
import subprocess

from tests.support.hubs import OWNER_TOKEN, SAYSO
from tests.support.programs import ROOT
from tests.surfaces.bot_api import TOKEN, USERNAME


def test_the_examples_link_telegram_and_set_quiet_hours(start_bot_hub):
    hub = start_bot_hub(telegram_token=None)
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("telegram", "attention"))
    script = "".join(re.findall("```sh\n(.*?)```", pages, re.DOTALL)).replace("BOT_TOKEN", TOKEN)
    path = f"{SAYSO.parent}{os.pathsep}{os.environ['PATH']}"
    environment = hub.environment(SAYSO_TOKEN=OWNER_TOKEN, PATH=path)
    output = subprocess.check_output(["sh", "-ec", script], env=environment, text=True)
    assert f"https://t.me/{USERNAME}?start=" in output
    rules = hub.owner.attention_get()
    assert (rules["quiet_hours"]["start"], rules["prompt_delay_seconds"]) == ("22:00", 60)
