import pytest

from safetycase.base.text import EncodingError, encoding_of

TEXTS = [
    "a: é\n",
    "title: “x” – 5 €\n",
    "id;score\n" + "1;0,5\n" * 2000 + "é;1\n",
    "x,y\n" + "1,😀😀😀\n" * 900,
    "claim: 監視は攻撃を捕まえる\n" * 3,
]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_is_read_as_it_was_saved(encoding):
    for text in TEXTS:
        data = text.encode(encoding, "replace")
        assert data.decode(encoding_of(lambda data=data: [data], "f")) == data.decode(encoding)


@pytest.mark.parametrize("data", ["a,b\n1,2\n".encode("utf-16")[:-1], "é,b\n".encode() + b"\xe9,1\n"])
def test_damaged_text_is_refused_with_its_line(data):
    with pytest.raises(EncodingError, match="line 2"):
        encoding_of(lambda: [data], "f")
