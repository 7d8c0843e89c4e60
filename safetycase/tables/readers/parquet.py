"""Apache Parquet."""

import base64
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from safetycase.base import limits
from safetycase.base.problems import InputError, shortened
from safetycase.tables.packed import Packed
from safetycase.tables.readers import json_rows
from safetycase.tables.readers.interface import Request, Results, ResultsFile, check_row_count
from safetycase.tables.readers.records import Flattened

if TYPE_CHECKING:
    from polars import DataFrame, Series

_RATIO = 100  # a file may unpack to this many times its size, and always to `_BYTES` and `_CELLS`
_BYTES, _CELLS = 128 * limits.MIB, 50_000_000
_TEXT_RATIO = 2_000  # likewise for its texts, with each repeat of one counted


def accepts(file: ResultsFile) -> bool:
    return file.head.startswith(b"PAR1") and b"\0" in file.head


def read(file: ResultsFile, request: Request) -> Results:
    def fill(flat: Flattened) -> None:
        if request.explode:
            flat.add_records(json_rows.exploded(rows_of(file, request), request.explode, file.name))
        else:
            flat.add_frame(_frame(file, request))

    return json_rows.results_of(file, request, fill)


def rows_of(file: ResultsFile, request: Request) -> Iterator[dict[str, Any]]:
    """The file's rows, as JSON would hold them."""
    yield from _frame(file, request).iter_rows(named=True, buffer_size=100)


def _frame(file: ResultsFile, request: Request) -> "DataFrame":
    if request.rows:
        raise InputError(f"{file.name} is a table, whose rows need no finding", 'remove "rows"')
    return file.once("frame", lambda: _parsed(file))


def _parsed(file: ResultsFile) -> "DataFrame":
    import polars as pl

    data = b"".join(file.chunks())
    try:
        _check_footer(data, file)
        frame = pl.read_parquet(_with_known_zones(data))
        if sum(map(_text_bytes, frame)) > (most := max(limits.UNPACKED_BYTES, _TEXT_RATIO * len(data))):
            raise _too_large(file, f"{most // limits.MIB:,} MiB of text")
        return pl.DataFrame({series.name: _plain(series, nested=False) for series in frame})
    except pl.exceptions.DuplicateError:
        raise InputError(f"{file.name} has two columns of one name", "rename or remove one") from None
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # damage can surface as any error
        message = f"{file.name} is a Parquet file that is cut short or damaged ({shortened(str(error), 80)})"
        raise InputError(message, "copy or export it again") from None


def _with_known_zones(data: bytes) -> bytes:
    """polars fails on a time zone such as +05:30. Without Arrow's notes, it reads the same times in UTC."""
    import polars as pl

    notes = base64.b64decode(pl.read_parquet_metadata(data).get("ARROW:schema", ""))
    if not re.search(rb"[+-]\d\d:(?!00)\d\d\0", notes):
        return data
    return b"ARROW:unused".join(data.rsplit(b"ARROW:schema", 1))


def _too_large(file: ResultsFile, limit: str) -> InputError:
    return InputError(
        f"{file.name} unpacks past the limit of {limit} for a file of its size",
        "split it, or leave out its largest column",
    )


def _check_footer(data: bytes, file: ResultsFile) -> None:
    """Refuse a file by the sizes that it states. polars does not show them, and aborts if memory runs out."""
    if not data.endswith(b"PAR1"):
        raise ValueError("it has no footer")
    footer = _thrift(io.BytesIO(data[-8 - int.from_bytes(data[-8:-4], "little") :]), 12)
    # The numbers are those of the fields in parquet.thrift.
    check_row_count(footer[3], file.name)
    chunks = [column[3] for group in footer[4] for column in group[1]]
    if sum(chunk[6] for chunk in chunks) > (most := max(_BYTES, _RATIO * len(data))):
        raise _too_large(file, f"{most // limits.MIB:,} MiB")
    if sum(chunk[5] for chunk in chunks) > (most := max(_CELLS, _RATIO * len(data))):
        raise _too_large(file, f"{most:,} cells")


def _thrift(stream: io.BytesIO, kind: int) -> Any:
    """Read one value of Thrift's compact protocol. A struct becomes a dictionary by field number."""

    def number() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + (number() << 7)

    if kind in (4, 5, 6):  # a signed whole number
        return (coded := number()) >> 1 ^ -(coded & 1)
    if kind in (9, 10):  # a list
        size, inner = divmod(stream.read(1)[0], 16)
        return [_thrift(stream, inner) for _ in range(number() if size == 15 else size)]
    if kind != 12:
        return stream.read(number()) if kind == 8 else stream.read({1: 1, 2: 1, 3: 1, 7: 8}[kind])[0]
    fields, field = {}, 0
    while head := stream.read(1)[0]:
        step, inner = divmod(head, 16)
        field = field + step if step else _thrift(stream, 4)
        fields[field] = inner == 1 if inner < 3 else _thrift(stream, inner)
    return fields


def _text_bytes(series: "Series") -> int:
    import polars as pl

    series, kind = series.alias(""), series.dtype
    if isinstance(kind, pl.Struct):
        return sum(map(_text_bytes, series.struct.unnest()))
    if isinstance(kind, pl.Map):
        return _text_bytes(series.map.entries())
    if isinstance(kind, pl.List | pl.Array):
        return _text_bytes(series.explode())
    if isinstance(kind, pl.Categorical | pl.Enum):
        series = _plain(series)
    if series.dtype == pl.String:
        return int(series.str.len_bytes().cast(int).sum())
    return int(series.bin.size().cast(int).sum()) if kind == pl.Binary else 0


def _plain(series: "Series", *, nested: bool = True) -> "Series":
    """Return a column with only the types that JSON has."""
    import polars as pl

    series, kind = series.alias(""), series.dtype  # polars would take a name such as "^a$" for a pattern
    if isinstance(kind, pl.Struct):
        fields = pl.DataFrame({each.name: _plain(each) for each in series.struct.unnest()})
        return fields.to_struct().zip_with(series.is_not_null(), pl.Series([None]))
    if isinstance(kind, pl.List | pl.Array):
        series, inner = series.cast(pl.List(kind.inner)), _plain(pl.Series([], dtype=kind.inner)).dtype
        items = pl.element().map_batches(_plain, inner, is_elementwise=True)
        return series if inner == kind.inner else series.list.eval(items)
    if isinstance(kind, pl.Map):
        key = pl.element().struct.with_fields(pl.field("key").cast(str))
        return _plain(series.map.entries()).list.eval(key).list.to_map()
    if isinstance(kind, pl.Datetime) and nested:  # as Python writes a time
        text = series.dt.to_string("%Y-%m-%d %H:%M:%S%.6f" + ("%:z" if kind.time_zone else ""))
        return text.str.replace(".000000", "", literal=True)
    if isinstance(kind, pl.Datetime):
        digits = {"ms": 3, "us": 6, "ns": 9}[kind.time_unit]
        zone = {None: "", "UTC": "Z"}.get(kind.time_zone, "%z")
        return series.dt.to_string(f"%Y-%m-%d %H:%M:%S%.{digits}f{zone}")
    if isinstance(kind, pl.Float16):
        return pl.Series(series.to_numpy().astype("f2").astype(str).astype(float), nan_to_null=True)
    if isinstance(kind, pl.Duration):
        return series.dt.total_microseconds() / 1e6
    if isinstance(kind, pl.Binary | pl.Categorical | pl.Enum):
        # Each distinct text is made once, and the rows share its memory.
        cells = Packed(series)
        texts = [
            raw.decode(errors="backslashreplace") if isinstance(raw, bytes) else raw for raw in cells.distinct
        ]
        return pl.Series(texts, dtype=pl.String).gather(cells.codes())
    if isinstance(kind, pl.Decimal) and not kind.scale:
        return series.cast(pl.Int128)
    if isinstance(kind, pl.Decimal) or (kind.is_float() and kind != pl.Float64):
        # Widened as it is, the 32-bit 0.1 would lie above a threshold of 0.1.
        return series.cast(str).cast(float)
    return series.cast(str) if kind.is_temporal() else series
