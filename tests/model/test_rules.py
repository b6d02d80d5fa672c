"""Properties of the rules that need no hub."""

import random
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.model import forms, grants, shell
from sayso.model.errors import Invalid
from sayso.model.ids import ID_SPACE, record_id, record_number
from sayso.model.text import exact, mask_secrets
from tests.support.programs import program

PIECES = [
    *["a", "b", "a", "b", "x", "-n", "2", "c=d", "é", "'q r'", '"s t"', "/dev/null", "2>&1"] * 3,
    *[" "] * 40,
    *[";", "&&", "||", "|", "\n", ">/dev/null"] * 2,
    *"\\'\"`$(){}<>&#!\t\r\x0b\x0c\xa0\u2028=",
    *["\\\n", "$(b)", "<(b)", "${x}", "\\;", "\\ ", "$'b'", "<<", "|&", '\\"', ">&", "&>"],
]


@given(st.integers(0, ID_SPACE - 1))
def test_an_id_spells_its_number(number):
    assert re.fullmatch(r"req_[0-9a-z]{8}", record_id(number))
    assert record_number(record_id(number)) == number


def test_whatever_the_shell_matcher_accepts_bash_runs_just_so(tmp_path):
    bash, chance = program("bash", how="install bash"), random.Random(1)
    lines = ("a " + "".join(chance.choices(PIECES, k=chance.randint(1, 9))) for _ in range(9000))
    accepted = {line: found for line in lines if (found := shell.commands(line))}
    assert len(accepted) > 1000
    # With no PATH every command is unknown, and is logged instead, once failing and once not.
    driver = """
        PATH=/nowhere
        command_not_found_handle() { printf '%s\\0' "$n" "$@" END >&3; return $code; }
        n=0; while IFS= read -r -d '' line; do
            for code in 0 1; do eval "$line" </dev/null; done; n=$((n + 1))
        done 3>&1 >/dev/null 2>&1
    """
    # A path is not looked up, and a pipeline's commands would interleave their logs.
    checked = [
        line
        for line, found in accepted.items()
        if not any("/" in words[0] for words in found) and "|" not in line.replace("||", "")
    ][:600]
    script = "".join(f"{line}\0" for line in checked).encode()
    log = subprocess.run([bash, "-c", driver], input=script, capture_output=True, cwd=tmp_path)
    ran = [set() for _ in checked]
    for entry in log.stdout.decode().split("\0END\0")[:-1]:
        number, *words = entry.split("\0")
        ran[int(number)].add(tuple(words))
    for line, commands in zip(checked, ran, strict=True):
        assert commands <= set(map(tuple, accepted[line])), line
    assert sum(map(bool, ran)) > 500
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "line",
    [
        "a `b`",
        'a "$x"',
        "X=1 a",
        "a <f",
        "a &",
        "(a)",
        "a # b",
        "a <(b)",
        "a {b,c}",
        "a \\\nb",
        "a '",
    ],
)
def test_the_shell_matcher_gives_up_on_anything_but_plain_commands(line):
    assert shell.commands(line) is None


@pytest.mark.parametrize(
    ("prefix", "line", "covered"),
    [
        ("rm '*.tmp'", 'rm "*".tmp', True),
        ("rm '*.tmp'", "rm *.tmp", False),
        ("rm '~'", "rm ~", False),
        ("~/bin/build", "~/bin/build *.c", True),
        ("~/bin/build", "'~/bin/build'", False),
    ],
)
def test_a_quoted_pattern_is_another_word(prefix, line, covered):
    granted = grants.cover("host.shell", "always", {}, prefix)
    assert grants.reaches(granted, "host.shell", {"command": line}) is covered


@pytest.mark.parametrize("line", ["bash -c ls", "sudo ls", "/usr/bin/env ls", "rm -r x", "ls; pwd"])
def test_no_prefix_is_suggested_that_would_allow_anything(line):
    assert shell.suggested_prefix(line) is None


@given(
    st.lists(st.sampled_from(["sk-", "TOKEN=", "Bearer ", "abc12345", "-", *" ;$(`\n'.|/"])).map(
        "".join
    )
)
def test_a_mask_hides_no_code(command):
    def code(text):
        return re.sub(r"[\w•-]", "", text)

    assert code(mask_secrets(command)) == code(command)


@pytest.mark.parametrize(
    "around",
    ["ghp_{}", "API_KEY={}", '"password": "{}"', "Bearer {}", "--token {}", "123456789:AA{}"],
)
def test_credentials_are_masked(around):
    assert "Zx81kQ" not in mask_secrets(f"run {around.format('Zx81kQpL0vTn44aa')} now")


@given(st.text())
def test_exact_text_has_nothing_unprintable(text):
    assert exact(text).replace("\n", "").replace("\t", "").isprintable()


def test_a_pattern_that_would_hang_python_is_checked_at_once():
    schema = {"properties": {"name": {"type": "string", "pattern": "^(a+)+$"}}}
    assert forms.filled_in(schema, {"name": "aaa"}) == {"name": "aaa"}
    with pytest.raises(Invalid, match="does not match"):
        forms.filled_in(schema, {"name": "a" * 5000 + "!"})


def test_a_schema_as_pydantic_writes_it_is_a_form():
    schema = {
        "$defs": {"Env": {"enum": ["dev", "prod"], "type": "string"}},
        "properties": {
            "env": {"$ref": "#/$defs/Env"},
            "also": {"type": "array", "items": {"$ref": "#/$defs/Env"}},
            "count": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": None},
        },
    }
    assert [field.kind for field in forms.fields(schema)] == ["choice", "choices", "integer"]
    assert forms.filled_in(schema, {"also": ["dev"], "count": None}) == {"also": ["dev"]}
