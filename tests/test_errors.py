"""No message repeats a password. Each name here is refused before any request is made."""

from pathlib import Path

import pytest

import gramask as gm
from gramask.cli import main

URL = "https://bob:hunter2@db.invalid/m"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a request was made"))


@pytest.mark.parametrize(
    "call",
    [
        lambda: gm.load(URL),
        lambda: gm.json_schema({"$ref": URL}),
        lambda: gm.json_schema(f'{{"$id": "{URL}/{"a" * 20}" "type": "string"}}'),
        lambda: gm.Engine(gm.Vocabulary([b"a"])).load(URL),
        lambda: gm.Vocabulary.from_pretrained(Path(URL)),
    ],
)
def test_an_error_repeats_no_login(call):
    with pytest.raises(gm.GramaskError, match=r"\*@db\.invalid") as raised:
        call()
    assert "hunter2" not in f"{raised.value!r} {vars(raised.value)}"


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("no 'mysql://a:b/c d@host/x': why", "no 'mysql://*******@host/x': why"),
        ("no https://abc@host/x", "no https://***@host/x"),
        ("no redis://:123@host:6379", "no redis://****@host:6379"),
        ("no 'https://bob:abc...", "no 'https://bob:******"),
        ("no https://host/x?a=1&token=abc here", "no https://host/x?a=1&token=*** here"),
        ("no http://host:8080/@scope/x for ada@host", None),
        ('no ["https://host","ada@host"]', None),
        ("password: /[a-z]+:[a-z]+@/", None),
    ],
)
def test_only_the_login_is_hidden(message, shown):
    assert str(gm.UsageError(message)) == (shown or message)


@pytest.mark.parametrize(
    ("command", "name", "text"),
    [
        (f"generate --regex a -p a --model {URL}", "unused", ""),
        (f"explain --regex a {URL}", "unused", ""),
        ("check --language sql --context a.json", "a.json", f'{{"url": "{URL}",}}'),
        ("check --language sql --context a.json", "a.json", '{"password": "hunter2",}'),
        ("check --language sql --context a.yaml", "a.yaml", "password: hunter2: x"),
    ],
)
def test_a_command_repeats_no_password(tmp_path, monkeypatch, capsys, command, name, text):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(text)
    with pytest.raises(SystemExit):
        main(command.split())
    said = capsys.readouterr().err
    assert "*******" in said and "hunter2" not in said


def test_a_warning_repeats_no_login():
    (warning,) = gm.json_schema({"$ref": URL}, lenient=True).warnings
    assert "https://***********@db.invalid/m" in warning
