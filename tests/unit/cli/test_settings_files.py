import json
import os
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wikifact_cli.settings_files import Added, Entry, LeftAlone, SettingsFile

SERVER = Entry(keys=("servers", "wikifact"), value={"command": "é", "args": ["a"]})
HOOK = Entry(keys=("hooks", "Stop"), value={"command": "x // y"}, in_list=True)


def add(path, *entries):
    file = SettingsFile(path, Added())
    for entry in entries:
        file.add(entry)
    file.save()
    return file.added


def undo(path, added):
    file = SettingsFile(path, added)
    for entry in reversed(added.entries):
        file.remove(entry)
    file.save()


_GAP = st.sampled_from(["", " ", "\n", "\n  ", "\n\t", " /* } */ ", ' // "a",\n', " \n\n"])


@st.composite
def spelt(draw, value):
    """The value as JSON, with any spacing, comments and last commas."""
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, dict):
        brackets, parts = "{}", [f'"{k}":{draw(_GAP)}{draw(spelt(v))}' for k, v in value.items()]
    else:
        brackets, parts = "[]", [draw(spelt(item)) for item in value]
    inside = ",".join(draw(_GAP) + part + draw(_GAP) for part in parts)
    last = draw(st.sampled_from(["", ","])) if parts else ""
    return brackets[0] + inside + last + draw(_GAP) + brackets[1]


_OPTIONAL = {
    "url": st.just("http://a/*b*/,]"),
    "servers": st.sampled_from([{}, {"other": {"args": []}}]),
    "hooks": st.sampled_from([{}, {"Stop": []}, {"Stop": ["a", {"b": "c"}], "Z": []}]),
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.fixed_dictionaries({}, optional=_OPTIONAL).flatmap(spelt), st.booleans())
def test_adding_loses_no_character_and_undoing_gives_the_same_bytes(tmp_path, text, windows):
    text = "\ufeff" + text.replace("\n", "\r\n") + "\r\n" if windows else text
    (path := tmp_path / "a.json").write_bytes(text.encode())
    added = add(path, SERVER, HOOK)

    changed = path.read_bytes().decode()
    assert all(map(SettingsFile(path, Added()).holds, (SERVER, HOOK)))
    remaining = iter(changed)
    assert all(character in remaining for character in "".join(text.split()))
    assert changed.count("\r\n") == (changed.count("\n") if windows else 0)
    undo(path, added)
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", None),
        ("a.json", ""),
        ("a.json", "// nothing yet"),
        ("a.toml", None),
        ("a.toml", "model = 'x' # mine"),
        ("a.toml", "\ufeff# mine\r\n[servers.other]\r\nargs = [\r\n  'a', # b\r\n]\r\n"),
    ],
)
def test_a_missing_bare_or_toml_file_comes_back_as_it_was(tmp_path, name, text):
    path = tmp_path / name
    if text is not None:
        path.write_bytes(text.encode())
    added = add(path, SERVER)
    assert SettingsFile(path, Added()).holds(SERVER)
    assert path.read_bytes().decode().startswith(text or "")
    undo(path, added)
    assert (path.read_bytes().decode() if path.exists() else None) == text


def test_what_the_user_added_since_stays(tmp_path):
    added = add(path := tmp_path / "a.json", SERVER, HOOK)
    text = path.read_text().replace('"é",', '"é", // why')
    path.write_text(text.replace("      }\n    ]", '      },\n      "mine"\n    ]'))
    undo(path, added)
    assert SettingsFile(path, Added()).find("hooks") == {"Stop": ["mine"]}
    assert "// why" in path.read_text()

    added = add(path := tmp_path / "a.toml", SERVER)
    path.write_text(path.read_text() + "[mine]\na = 1\n")
    undo(path, added)
    assert tomllib.loads(path.read_text()) == {"mine": {"a": 1}}


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_and_modes_stay(tmp_path, link):
    (real := tmp_path / "real.json").write_text("{}")
    real.chmod(0o640)
    link(real, path := tmp_path / "a.json")
    add(path, SERVER)
    assert path.samefile(real)
    assert (real.stat().st_mode & 0o777, "wikifact" in real.read_text()) == (0o640, True)


@pytest.mark.parametrize(
    ("name", "data", "mode", "why"),
    [
        ("a.json", b'{\n/* a\n*/ "a": }', 0o600, "not valid JSON .*line 3"),
        ("a.json", b"[]", 0o600, "not a JSON object"),
        ("a.json", b'{"servers": null}', 0o600, "servers is not an object"),
        ("a.json", b'{"a": "\xe9"}', 0o600, "not UTF-8"),
        ("a.json", b"{}", 0o400, "read-only"),
        ("a.toml", b"servers = { a = 1 }", 0o600, "takes no further table"),
    ],
)
def test_a_file_that_cannot_take_an_entry_is_left_alone(tmp_path, name, data, mode, why):
    (path := tmp_path / name).write_bytes(data)
    path.chmod(mode)
    with pytest.raises(LeftAlone, match=why):
        add(path, SERVER)
    assert path.read_bytes() == data
