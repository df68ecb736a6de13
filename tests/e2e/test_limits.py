"""Past each limit of docs/security.md that is not the network's, the answer is quick, small and clear."""

import gzip
import json
import os
import random
import resource
import shutil

import pytest
from cli_support import two_ranks, write_trace
from programs import wait_until
from raw_protocol import FAILURE, ID, LIMIT, SLOTS, failure_of, framed

MOST_MEMORY = 512 << 20
MOST_CPU_SECONDS = 10


def apply_caps():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))


@pytest.fixture
def capped(rankscope):
    """Runs a command, and its server, under the caps. Returns the answer; or with `fails`, the complaint."""

    def run(*words, fails=False):
        words = (*words, "--threads", 2)
        if fails:
            return rankscope.fails(1, *words, preexec_fn=apply_caps)
        return rankscope.json(*words, preexec_fn=apply_caps)

    return run


def warning_kinds(info):
    return [warning["kind"] for warning in info["warnings"]]


def test_frame_size(capped, tmp_path):
    trace = write_trace(tmp_path / "wide.json", [(pid, "f", 0, 1000) for pid in range(3000)])
    assert capped("frame", trace, "--columns", 32768, "--rows", 10, "--stat")["rows"] == 10
    assert "32768 columns" in capped("frame", trace, "--columns", 32769, fails=True)
    assert "cells" in capped("frame", trace, "--columns", 32768, "--rows", 3000, fails=True)


def test_queries_in_flight(launch, plain_trace):
    server = launch(plain_trace)
    client = server.client()
    client.slot_count()
    # Unread answers hold the queries up.
    client.write(b"".join(framed({ID: 10 + number, SLOTS: {6: 1}}) for number in range(600)))
    wait_until(lambda: len(os.listdir(f"/proc/{server.process.pid}/task")) > 256)
    while FAILURE not in (reply := client.receive()):
        pass
    code, message = failure_of(reply)
    assert code == LIMIT and "256 queries" in message
    client.close()


def test_name_length(capped, tmp_path):
    trace = write_trace(tmp_path / "long.json", [(1, "a" * 65536, 0, 2), (1, "b" * 10_000_000, 2, 1)])
    assert [len(row["function"]) for row in capped("profile", trace)] == [65536, 65536]
    assert [(w["kind"], w["count"]) for w in capped("info", trace)["warnings"]] == [("name_too_long", 1)]


def test_size_of_attributes(capped, tmp_path):
    trace = tmp_path / "wordy.json"
    event = {"ph": "X", "name": "f", "ts": 0, "dur": 1, "args": {"a": "x" * (16 << 20)}}
    trace.write_text(json.dumps([event]))
    info = capped("info", trace)
    assert info["slots"] == 1 and warning_kinds(info) == ["attributes_too_long"]


def test_sum_of_times(capped, tmp_path):
    century_us = 100 * 365 * 86400 * 10**6
    trace = write_trace(tmp_path / "ages.json", [(pid, "f", 0, century_us) for pid in range(3)])
    assert "292 years" in capped("profile", trace, fails=True)
    assert capped("profile", trace, "--tracks", "0-1")[0]["exclusive_ns"] == 2000 * century_us


def test_stack_depth(capped, tmp_path):
    depth = 100_000
    trace = write_trace(tmp_path / "deep.json", [(1, "f", i, 2 * (depth - i)) for i in range(depth)])
    info = capped("info", trace)
    assert info["max_depth"] == 65535 and warning_kinds(info) == ["stack_too_deep"]
    assert len(capped("stack", trace, "--at", "50%")[0]["stack"]) == 65535
    assert capped("profile", trace)[0]["exclusive_ns"] == 2 * depth * 1000
    assert len(capped("profile", trace, "--tree")) == 65535
    assert capped("frame", trace, "--stat")["rows"] == 1


@pytest.mark.parametrize("opening, closing", [("[", "]"), ('{"a":', "}")])
def test_json_nesting(capped, tmp_path, opening, closing):
    def event(depth):
        return '{"ph":"X","name":"f%d","ts":%d,"dur":1,"args":{"x":%s}}' % (
            depth, depth, opening * depth + "0" + closing * depth)

    trace = tmp_path / "nested.json"
    trace.write_text(f"[{event(90)},\n{event(1_000_000)},\n{event(1)}]")
    assert {"f1", "f90"} <= {row["function"] for row in capped("profile", trace)}
    assert capped("info", trace)["warnings"]


@pytest.fixture
def database_with(synth, tmp_path):
    """An HPCToolkit database whose XML has been passed through a function."""

    def make(change):
        folder = shutil.copytree(synth("--format", "hpctoolkit", "--ranks", 1, "--steps", 1), tmp_path / "db")
        (folder / "experiment.xml").write_text(change((folder / "experiment.xml").read_text()))
        return folder

    return make


def said_about(rankscope, trace):
    """The warning or the refusal."""
    done = rankscope.run("profile", trace, "--threads", 2, preexec_fn=apply_caps)
    assert done.returncode in (0, 1)
    return done.stderr


def test_xml_nesting(rankscope, database_with):
    end = "</SecCallPathProfileData>"
    database = database_with(lambda xml: xml.replace(end, "<L>" * 5_000_000 + end))
    assert "nest more than 100000 deep" in said_about(rankscope, database)


def test_xml_entities(rankscope, database_with):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))

    def explode(xml):
        body = xml[xml.index("<HPCToolkitExperiment"):].replace('"main"', '"&e10;"', 1)
        return f'<?xml version="1.0"?><!DOCTYPE HPCToolkitExperiment [<!ENTITY e0 "x">{entities}]>{body}'

    said = said_about(rankscope, database_with(explode))
    assert "experiment.xml" in said and "entit" in said


def test_decompression_ratio(capped, tmp_path):
    start = gzip.compress(b'[{"ph":"X","name":"f","ts":0,"dur":1},')
    trace = tmp_path / "bomb.json.gz"
    trace.write_bytes(gzip.compress(start + gzip.compress(b" " * (16 << 20)) * 1000))
    assert "expands more than 1000 times" in capped("info", trace, fails=True)


def test_regular_expression_cost(capped, tmp_path):
    trace = write_trace(tmp_path / "as.json", [(1, "a" * 60_000 + "!", 0, 1)])
    assert capped("search", trace, "/^(a+)+$/") == []
    assert "too complex" in capped("search", trace, "/" + "[a-z]{1000}" * 11 + "/", fails=True)
    assert "64 kB" in capped("search", trace, "a" * 70_000, fails=True)


def test_search_results(capped, tmp_path):
    trace = two_ranks(tmp_path)
    assert "100000" in capped("search", trace, "main", "--longest", "--limit", 100_001, fails=True)


def test_event_size(capped, tmp_path):
    trace = tmp_path / "wordy.json.gz"
    start = b'[{"ph":"X","name":"f","ts":0,"dur":1},\n{"ph":"X","ts":2,"dur":1,"name":"'
    end = b'"},\n{"ph":"X","name":"g","ts":4,"dur":1}]'
    trace.write_bytes(gzip.compress(start) + gzip.compress(b"x" * (1 << 20), 1) * 100 + gzip.compress(end))
    assert [row["function"] for row in capped("slots", trace)] == ["f", "g"]
    assert warning_kinds(capped("info", trace)) == ["damaged_event"]


@pytest.mark.parametrize("form, inside, damaged", [
    ("otf2", "", "traces/0.evt"), ("otf2", "", "traces.def"), ("hpctoolkit", "", "experiment.mt"),
    ("hpctoolkit", "", "experiment.xml"), ("chrome", "ranks", "ranks/*"),
    ("paje", "smpi.trace", "smpi.trace")])
def test_damage_costs_little_memory_and_time(rankscope, synth, form, inside, damaged):
    folder = synth("--format", form, "--ranks", 2, "--steps", 2)
    file = min(folder.glob(damaged))
    intact = file.read_bytes()
    for offset in random.Random(1).sample(range(len(intact)), 6):
        for content in (intact[:offset], intact[:offset] + b"\xff" * 4 + intact[offset + 4:]):
            file.write_bytes(content)
            done = rankscope.run("profile", folder / inside, "--threads", 2, preexec_fn=apply_caps)
            assert done.stdout if done.returncode == 0 else file.name in done.stderr, (offset, done)
