"""Text from a trace stays text, wherever in the trace it stood and whichever command shows it."""

import csv
import io
import json
import os
import re
from xml.etree import ElementTree

import pytest
from cli_support import terminal

HOSTILE = "=1+1 \x1b[2J\x9b31m\x07\r\n\",</text><script>&\x00$(x)"
NOT_UTF8 = b"\xff\xc0\xed\xa0\x80"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
TABLES = [["tracks"], ["tracks", "--by", "process"], ["profile"], ["profile", "--tree"], ["markers"],
          ["slots", "--attributes"], ["stack", "--at", "5us"], ["counters"], ["counters", "--values"],
          ["messages", "--flows"], ["search", "script", "--longest"]]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    place = {"pid": 1, "tid": 1, "name": "@NAME@", "cat": "@NAME@"}
    events = [{**place, "ph": "M", "name": kind, "args": {"name": "@NAME@"}}
              for kind in ("process_name", "thread_name")]
    events += [{**place, "ph": "X", "ts": 0, "dur": 10, "args": {"@NAME@": "@NAME@"}},
               {**place, "ph": "i", "ts": 1, "args": {"a": "@NAME@"}},
               {**place, "ph": "C", "ts": 2, "args": {"@NAME@": 1}},
               {**place, "ph": "s", "ts": 3, "id": 1}, {**place, "ph": "f", "ts": 4, "id": 1, "bp": "e"},
               {**place, "ph": "@NAME@", "ts": 5}]
    name = json.dumps(HOSTILE)[1:-1].encode() + NOT_UTF8
    file = tmp_path_factory.mktemp("hostile") / os.fsdecode(b"=\x1b[2J<script>" + NOT_UTF8)
    file.write_bytes(json.dumps(events).encode().replace(b"@NAME@", name)[:-1] + b',{"ph":"X","na')
    return file


def shown(rankscope, *words):
    """Both streams, which must be UTF-8 and free of controls if they are for people."""
    done = rankscope.run(*words, encoding="utf-8")
    assert not CONTROLS.search(done.stderr), done.stderr
    return done


@pytest.mark.parametrize("command", [["info"], *TABLES], ids=" ".join)
def test_tables_and_json(rankscope, trace, command):
    table = shown(rankscope, command[0], trace, *command[1:])
    assert table.returncode == 0 and "script" in table.stdout
    assert not CONTROLS.search(table.stdout), table.stdout
    printed = shown(rankscope, command[0], trace, *command[1:], "--format", "json").stdout
    assert "script" in json.dumps(json.loads(printed)) and not CONTROLS.search(printed), printed


@pytest.mark.parametrize("command", TABLES, ids=" ".join)
def test_csv(rankscope, trace, command):
    printed = shown(rankscope, command[0], trace, *command[1:], "--format", "csv").stdout
    header, *rows = csv.reader(io.StringIO(printed))
    assert rows and all(len(row) == len(header) for row in rows)
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "@"))]


def test_csv_on_a_terminal(rankscope, trace):
    with terminal() as (screen, read_until):
        rankscope.text("profile", trace, "--format", "csv", stdout=screen)
        assert not CONTROLS.search(read_until("compute").replace("\r\n", "\n"))


@pytest.mark.parametrize("command", [
    ["export", "--as", "folded", "-o", "-"], ["export", "--as", "chrome", "-o", "-"], ["diagnose"],
    ["critical-path"], ["histogram", "script"], ["iterations", "--function", "script"],
    ["compare", "--base-to", "5us"]], ids=" ".join)
def test_exports_and_analyses(rankscope, trace, command):
    done = shown(rankscope, command[0], trace, *command[1:])
    assert done.returncode == 0 and done.stdout and not CONTROLS.search(done.stdout), done


def test_json_keeps_the_name(rankscope, trace):
    assert rankscope.json("profile", trace)[0]["function"].startswith(HOSTILE)
    (value,) = rankscope.json("slots", trace, "--attributes")[0]["attributes"].values()
    assert value.startswith(HOSTILE)


def test_complaints_and_caches(rankscope, trace):
    assert shown(rankscope, "info", f"{trace}.missing").returncode == 1
    rankscope.text("info", trace)
    listed = shown(rankscope, "cache", "list", trace).stdout
    assert "script" in listed and not CONTROLS.search(listed)


def test_svg(rankscope, trace, tmp_path):
    assert shown(rankscope, "render", trace, "-o", tmp_path / "picture.svg").returncode == 0
    assert not [node for node in ElementTree.parse(tmp_path / "picture.svg").iter() if "script" in node.tag]
