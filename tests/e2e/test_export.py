"""`export`. Replays are tested in test_simgrid.py."""

import json
import subprocess

import pytest
from cli_support import TRACE_IN_FOLDER


@pytest.fixture(scope="module", params=TRACE_IN_FOLDER)
def source(request, synth):
    return synth("--format", request.param, "--ranks", 4, "--steps", 3) / TRACE_IN_FOLDER[request.param]


def rows(table, *columns):
    return sorted((tuple(row[column] for column in columns) for row in table), key=repr)


def assert_valid_otf2(folder):
    done = subprocess.run(["otf2-print", "-Werror", "--silent", folder / "traces.otf2"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("kind", ["otf2", "chrome", "store"])
def test_a_subtrace_answers_as_its_source(rankscope, source, kind, tmp_path):
    info = rankscope.json("info", source)
    window = f"--from {info['end_ns'] * 2 // 5}ns --to {info['end_ns'] * 4 // 5}ns"
    scope = f"{window} --processes 1-2"
    rankscope.text("export", source, *scope.split(), "--as", kind, "-o", tmp_path / "cut")
    commands = ["profile", "messages", "collectives"]
    before = rankscope.batch(source, [f"{command} {scope}" for command in commands])
    after = rankscope.batch(tmp_path / "cut", [f"{command} {window}" for command in commands])

    profile = ["function", "inclusive_ns", "exclusive_ns"] + ([] if info["slots"] is None else ["calls"])
    assert before[0] and rows(after[0], *profile) == rows(before[0], *profile)
    if kind == "otf2":
        assert_valid_otf2(tmp_path / "cut")
    if kind != "chrome":
        message = ["from_process", "to_process", "send_ns", "receive_ns", "bytes", "tag"]
        collective = ["operation", "root", "members", "begin_ns", "end_ns"]
        assert rows(after[1], *message) == rows(before[1], *message)
        assert rows(after[2], *collective) == rows(before[2], *collective)


def test_a_whole_store_has_everything(rankscope, source, tmp_path):
    rankscope.text("export", source, "-o", tmp_path / "all.store")
    lines = ["tracks", "slots --attributes", "messages", "collectives", "counters", "markers"]
    before, after = rankscope.batch(source, lines), rankscope.batch(tmp_path / "all.store", lines)
    assert rows(after[0], "track", "name", "host", "kind") == rows(before[0], "track", "name", "host", "kind")
    assert after[1:] == before[1:] and isinstance(after[1], list)


def test_messages_that_overtake_each_other_stay_apart_in_otf2(rankscope, synth, tmp_path):
    lines = (synth("--format", "paje", "--ranks", 2, "--steps", 1) / "smpi.trace").read_text().splitlines()
    start, end = (next(line.split() for line in lines if line.startswith(kind)) for kind in ("15 ", "16 "))
    for key, sent, received in [("a", 10, 15), ("b", 11, 14), ("c", 12, 16)]:
        lines.append(" ".join([start[0], str(sent), *start[2:6], key, str(sent)]))
        lines.append(" ".join([end[0], str(received), *end[2:6], key]))
    (tmp_path / "run.trace").write_text("".join(f"{line}\n" for line in lines if not line.startswith("7 ")))
    rankscope.text("export", tmp_path / "run.trace", "--as", "otf2", "-o", tmp_path / "cut")
    found = rankscope.json("messages", tmp_path / "cut", "--from", "10s")
    assert [(row["bytes"], row["receive_ns"] // 10**9) for row in found] == [(10, 15), (11, 14), (12, 16)]


def test_folded_stacks_are_clipped_to_the_window(rankscope, tmp_path):
    calls = [("main", 0, 10), ("a;b\nc", 2, 3)]
    events = [{"ph": "X", "name": name, "ts": ts, "dur": dur} for name, ts, dur in calls]
    (tmp_path / "run.json").write_text(json.dumps(events))
    printed = rankscope.text("export", tmp_path / "run.json", "--from", "3us", "--as", "folded", "-o", "-")
    assert printed == "main 5000\nmain;a:b\\x0ac 2000\n"


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(rankscope, server, tmp_path):
    (tmp_path / "kept.json").write_text("mine")
    assert "already exists" in rankscope.fails(2, "export", server.source, "-o", tmp_path / "kept.json")
    assert "--as" in rankscope.fails(2, "export", server.source, "-o", tmp_path / "cut")
    assert "99" in rankscope.fails(2, "export", server.source, "--processes", 99, "-o", tmp_path / "cut.otf2")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.json", "mine")]


@pytest.mark.parametrize("kind, lost", [("otf2", {"attributes_left_out", "flow_left_out"}),
                                        ("chrome", {"collective_left_out"}), ("store", set())])
def test_what_a_format_cannot_hold_is_counted(rankscope, synth, tmp_path, kind, lost):
    source = synth("--format", "chrome", "--ranks", 4, "--steps", 3) / "ranks"
    answer = rankscope.json("export", source, "--as", kind, "-o", tmp_path / "cut")
    assert {warning["kind"] for warning in answer["warnings"]} == lost
