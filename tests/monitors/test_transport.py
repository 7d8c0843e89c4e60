"""The reading of events, and the choice of a proxy."""

import pytest

from safetycase.models.events import EventReader
from safetycase.models.transport import proxy_for


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_events_are_the_same_however_the_stream_is_cut(ending, size):
    text = (
        "\ufeffdata: é\u2028\ndata:two\n\n: comment\n\nevent: error\ndata: x\n\ndata: y\n\ndata: unfinished\n"
    )
    data, reader = text.replace("\n", ending).encode(), EventReader()
    events = [event for at in range(0, len(data), size) for event in reader.feed(data[at : at + size])]
    assert events == [("", "é\u2028\ntwo"), ("error", "x"), ("", "y")]


def test_only_a_remote_server_is_behind_the_proxy(monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "inside.invalid")
    hosts = ["models.invalid", "inside.invalid:8000", "localhost", "127.0.0.1:8000", "[::1]"]
    assert [proxy_for(f"https://{host}/v1") for host in hosts] == ["http://proxy.invalid:3128", *[None] * 4]
