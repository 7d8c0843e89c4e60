"""Results files of each format, and one evidence node to read them through."""

import io
import json
import zipfile

import openpyxl

from safetycase.tables.table import column_of as column_of
from tests.small_cases import DAY, claim, write_case


def node_of(project, results, count=None, *, system=None, **keys):
    """The JSON output for one evidence node. `count` makes the measure "m"."""
    node = {"evidence": "Rows", "results": results, "date": DAY, "require": "catch_rate >= 50%"}
    node |= {"measures": {"m": {"count": count}}, "require": "m >= 50%"} if count else {}
    write_case(project, {"top": claim("e"), "e": node | keys}, **({"system": system} if system else {}))
    output = project.check()
    assert output["verdict"] != "malformed", output["diagnostics"]
    return output["nodes"]["e"] | {"warnings": [found["message"] for found in output["diagnostics"]]}


def tally(node, measure="m"):
    assert node["status"] != "invalid", node["reasons"]
    return tuple(node["measures"][measure][key] for key in ("count", "total", "unknown"))


def doubts_of(node):
    return " ".join(doubt["message"] for doubt in node["doubts"])


def refusal(node):
    assert node["status"] == "invalid", node
    return " ".join(node["reasons"])


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def zipped(members):
    """`members` pairs names with bytes, or with values to write as JSON."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return stream.getvalue()


def sample(name, value="C", **keys):
    return {"id": name, "epoch": 1, "input": "Q", "metadata": {}, "scores": {"s": {"value": value}}, **keys}


def inspect_header(samples, spec=None, **keys):
    dataset = {"sample_ids": list(dict.fromkeys(sample["id"] for sample in samples))}
    made = {"created": f"{DAY}T10:00:00+00:00", "task": "t", "dataset": dataset, "model": "lab/small"}
    results = {"total_samples": len(samples)}
    return {"version": 2, "status": "success", "eval": made | (spec or {}), "results": results, **keys}


def json_log(samples, spec=None, **keys):
    return json.dumps(inspect_header(samples, spec, **keys) | {"samples": samples}).encode()


def eval_log(samples, spec=None, summaries=None, **keys):
    members = [(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", sample) for sample in samples]
    members.append(("summaries.json", samples if summaries is None else summaries))
    return zipped([*members, ("header.json", inspect_header(samples, spec, **keys))])
