import pytest

from safetycase.base.text import EncodingError, encoding_of

TEXTS = [
    "a: é\n",
    "n\n£5\n£6\n",
    "BMI,ok\n20,yes\n",
    "名前,ok\n1,yes\n2,no\n",
    '<meta charset="windows-1252">,é\n',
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


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_that_ends_inside_a_character_is_refused(encoding):
    whole, width = "id,ok\n1,yes\n2,no\n".encode(encoding), 4 if encoding == "utf-32" else 2
    for size in range(width + 3, len(whole)):
        if size % width:
            with pytest.raises(EncodingError):
                encoding_of(lambda size=size: [whole[:size]], "f")


@pytest.mark.parametrize(
    ("chunks", "encoding"),
    [
        ([b"1,a\n"] * 9, "utf-8"),
        ([b"1,a\n"] * 9 + [b"2,\xe9\n"], "cp1252"),
        ([b"1,a\n", b"2,\xc3", b"\xa9\n"], "utf-8"),
        ([b"1,\xc3\xa9\n", b"2,\xc3", b"\xa9\n"], "utf-8"),
    ],
)
def test_the_encoding_does_not_depend_on_where_chunks_end(chunks, encoding):
    assert encoding_of(lambda: chunks, "f") == encoding


@pytest.mark.parametrize(("first", "last"), [(b"\xe9\n", b"\xc3\xa9\n"), (b"\xc3\xa9\n", b"\xe9\n")])
def test_two_encodings_far_apart_in_one_file_are_refused(first, last):
    with pytest.raises(EncodingError):
        encoding_of(lambda: [first, *[b"a\n"] * 9, last], "f")
