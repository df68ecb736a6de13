"""The commands' answers, on a trace that is small enough to work out on paper."""

import csv
import io
import os
import re
import shutil

import pytest
from cli_support import ask, running, terminal, two_ranks, write_rank, write_trace


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return two_ranks(tmp_path_factory.mktemp("cli"))


@pytest.fixture(scope="module")
def batch(rankscope, trace):
    with running([rankscope.path, "batch", trace]) as process:
        yield lambda line: ask(process, line)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_every_command_has_help_with_examples(rankscope):
    commands = re.findall(r"^  ([a-z-]+)  ", rankscope.text("--help"), re.M)
    assert {"info", "render", "batch", "view"} <= set(commands)
    for command in commands:
        assert f"rankscope {command} " in rankscope.text(command, "--help").split("Examples:")[1]
    assert re.fullmatch(r"rankscope \d+\.\d+\.\d+\n", rankscope.text("--version"))


def test_info(batch):
    keys = ("tracks", "slots", "messages", "message_bytes", "collectives", "begin_ns", "end_ns", "warnings")
    assert columns([batch("info")], *keys) == [(2, 5, 0, 0, 0, 0, 100_000, [])]


def test_tracks(batch):
    assert columns(batch("tracks"), "track", "pid", "waiting_ns") == [(0, 1, 50_000), (1, 2, 0)]
    assert columns(batch("tracks --sort least-waiting --limit 1"), "track") == [(1,)]
    assert columns(batch("tracks --by process"), "tracks") == [(1,), (1,)]


def test_stack(batch):
    assert columns(batch("stack --at 50%"), "stack") == [(["main", "MPI_Wait"],), (["main", "solve"],)]
    assert batch("stack --at=-1ns --tracks 1") == [{"track": 1, "stack": []}]


def test_profile(batch):
    assert columns(batch("profile --from 30us --to 60%"), "function", "calls", "exclusive_ns")[:2] == [
        ("solve", 0, 40_000), ("MPI_Wait", 1, 20_000)]
    assert columns(batch("profile --by track --function =solve"), "track", "inclusive_ns") in (
        [(0, 30_000), (1, 80_000)], [(1, 80_000), (0, 30_000)])
    assert columns(batch("profile --tree"), "depth", "function") == [
        (0, "main"), (1, "solve"), (1, "MPI_Wait")]
    assert sum(row["exclusive_ns"] for row in batch("profile --under solve")) == 110_000
    assert ("compute", 150_000) in columns(batch("profile --by category"), "category", "exclusive_ns")


def test_slots(batch):
    assert columns(batch("slots --tracks 0 --from 40us"), "depth", "function", "begin_ns", "end_ns") == [
        (0, "main", 0, 100_000), (1, "MPI_Wait", 40_000, 90_000)]
    assert len(batch("slots --depth 0")) == 2
    assert len(batch("slots --function solve --min-length 31us")) == 1


def test_search(batch, rankscope, trace):
    assert columns(rankscope.json("search", trace, "wait"), "function") == [("MPI_Wait",)]
    assert columns(batch("search '/^(solve|MPI)/' --longest"), "end_ns", "track") == [
        (90_000, 1), (90_000, 0), (40_000, 0)]
    assert columns(batch("search i --after 0"), "function") == [("MPI_Wait",)]
    assert columns(batch("search /./ --before 40us"), "function", "track") == [("solve", 1)]


def test_frame(batch):
    frame = batch("frame --columns 10 --rows 5")
    assert frame["exact"] and [row["track"] for row in frame["rows"]] == [0, 1]
    runs = frame["rows"][0]["runs"]
    assert sum(cells for cells, _ in runs) == frame["columns"] >= 10
    named = [frame["contexts"][str(context)] for _, context in runs]
    assert named == [[None, "main"], [runs[0][1], "solve"], [runs[0][1], "MPI_Wait"], [None, "main"]]
    stat = batch("frame --columns 10 --rows 5 --stat")
    assert stat.pop("wire_bytes") > 0
    assert stat == {"rows": 2, "columns": frame["columns"], "exact": True}


def test_events_agree_with_info(rankscope, server):
    lines = ["info", "messages", "collectives", "collectives --members", "counters", "counters --values",
             "markers"]
    info, messages, collectives, members, counters, values, markers = rankscope.batch(server.source, lines)
    assert len(messages) == info["messages"] > 0
    assert sum(message["bytes"] for message in messages) == info["message_bytes"]
    assert len(collectives) == info["collectives"] > 0
    assert len(members) == sum(collective["members"] for collective in collectives)
    assert len(counters) == info["counters"] > 0
    assert len(values) == sum(counter["samples"] for counter in counters)
    assert len(markers) == info["markers"]


def test_a_batch_goes_on_after_errors(rankscope, trace):
    wrong = ["nonsense", "profile --from 5", "search 'open", "search '/(/'", "stop", "info extra",
             "x" * (2 << 20)]
    *errors, stack = rankscope.batch(trace, [*wrong, "", "# a comment", "stack --at 0"])
    assert [list(error) for error in errors] == [["error"]] * len(wrong)
    assert len(stack) == 2


def test_formats_and_compression_give_the_same_answer(rankscope, server):
    rows = rankscope.json("slots", server.source, "--compression", "off")
    assert rows == rankscope.json("slots", server.source, "--compression", "on")
    records = csv.DictReader(io.StringIO(rankscope.text("slots", server.source, "--format", "csv")))
    assert list(records) == [{key: str(value) for key, value in row.items()} for row in rows]


def test_a_table_says_when_it_is_cut(rankscope, server):
    cut = rankscope.run("slots", server.source)
    assert len(cut.stdout.splitlines()) == 101 and "--limit" in cut.stderr
    whole = rankscope.run("slots", server.source, "--limit", "all")
    assert len(whole.stdout.splitlines()) == rankscope.json("info", server.source)["slots"] + 1
    assert whole.stderr == ""


def test_names_fit_a_terminal_and_stay_text(rankscope, tmp_path):
    names = ["\x1b]0;title\x07", "=HYPERLINK(1)", "f<" + "T, " * 90 + "T>(int)", "the end"]
    trace = write_trace(tmp_path / "names.json", [(1, name, 10 * i, 9 - i) for i, name in enumerate(names)])
    with terminal(columns=70) as (screen, read_until):
        rankscope.text("profile", trace, stdout=screen)
        shown = read_until("the end")
    assert "\x1b" not in shown and "f<…>(int)" in shown
    assert max(map(len, shown.splitlines())) <= 70
    assert "\n'=HYPERLINK(1)," in rankscope.text("profile", trace, "--format", "csv")
    assert [row["function"] for row in rankscope.json("profile", trace)] == names


def test_warnings_go_to_stderr(rankscope, trace, tmp_path):
    cut = tmp_path / "cut.json"
    cut.write_text(trace.read_text()[:-20])
    done = rankscope.run("profile", cut, "--format", "csv")
    assert done.returncode == 0 and done.stderr.startswith("rankscope: warning: ")
    assert "warning" not in done.stdout
    assert rankscope.json("info", cut)["warnings"][0]["count"] >= 1


def test_a_store_needs_no_source(rankscope, trace, tmp_path):
    copy = tmp_path / "copy.json"
    shutil.copy(trace, copy)
    assert rankscope.json("import", copy, "-o", tmp_path / "store")["slots"] == 5
    copy.unlink()
    assert rankscope.json("profile", tmp_path / "store") == rankscope.json("profile", trace)


def test_caches_are_listed_and_cleared(rankscope, trace, tmp_path):
    where = ("--cache-dir", tmp_path)
    rankscope.text("info", trace, *where)
    (cache,) = rankscope.json("cache", "list", *where)
    assert cache["bytes"] > 0 and not cache["stale"] and cache["path"].startswith(str(tmp_path))
    assert rankscope.json("cache", "clear", trace, *where) == [cache]
    assert rankscope.json("cache", "list", *where) == []


def test_contexts_of_a_large_tree_are_fetched_as_frames_need_them(rankscope, tmp_path):
    trace = write_trace(tmp_path / "many.json", [(1, f"f{i}", 10 * i, 10) for i in range(70_000)])
    starts = (0, 69_000, 50)
    lines = [f"frame --columns 400 --from {10 * i}us --to {10 * i + 1000}us" for i in starts]
    for start, frame in zip(starts, rankscope.batch(trace, lines)):
        names = {frame["contexts"][str(context)][1] for _, context in frame["rows"][0]["runs"]}
        assert names >= {f"f{i}" for i in range(start, start + 100)}


def test_the_summary_of_an_accumulated_counter_names_its_rate(rankscope, server):
    counters = rankscope.json("counters", server.source, "--processes", 0)
    assert {counter["accumulated"] for counter in counters} == {False, True}
    for counter in counters:
        assert counter["rate_unit"] == (f"{counter['unit']}/s" if counter["accumulated"] else None)
        assert counter["total_unit"] == counter["unit"] + ("" if counter["accumulated"] else "·s")


def test_info_tells_the_time_of_a_trace_of_counters_alone(rankscope, tmp_path):
    samples = [{"ph": "C", "name": "load", "ts": time, "args": {"value": time}} for time in (0, 250)]
    trace = write_rank(tmp_path / "counters.json", events=samples)
    info = rankscope.json("info", trace)
    assert (info["duration_ns"], info["focus_begin_ns"], info["focus_end_ns"]) == (0, 0, 250_000)
    durations = re.findall(r"^(.*duration) +(\d+)", rankscope.text("info", trace), re.M)
    assert durations == [("focus duration", "250")]


def test_a_frame_of_decades_may_have_few_columns(rankscope, tmp_path):
    calls = [{"ts": 0, "dur": 1}, {"ts": 1_700_000_000_000_000, "dur": 1}]
    trace = write_rank(tmp_path / "a.json", events=calls)
    frame = rankscope.json("frame", trace, "--columns", 2, "--rows", 1)
    assert [context is not None for _, context in frame["rows"][0]["runs"]] == [True, False, True]


def test_shares_of_a_trace_of_counters_are_of_their_extent(rankscope, tmp_path):
    values = [{"ph": "C", "ts": time, "args": {"value": time}} for time in (0, 10, 20, 30)]
    trace = write_rank(tmp_path / "a.json", events=values)
    assert [row["value"] for row in rankscope.json("counters", trace, "--to", "50%", "--values")] == [0, 10]


def test_all_percents_of_a_trace_hold_its_last_instant(rankscope, tmp_path):
    run = write_trace(tmp_path / "run.json", [(1, "solve", 0, 100), (1, "Finalize", 100, 0)])
    whole, shares, early, late = rankscope.batch(
        run, ["slots", "slots --from 0% --to 100%", "slots --from 0% --to 50%", "slots --from 100%"])
    assert shares == whole == early + late and len(whole) == 2


def test_category_rules_are_not_awaited_on_the_servers_input(rankscope, trace):
    for options in [(), ("-n", 2), ("--launcher", "env")]:
        assert "put them in a file" in rankscope.run(
            "info", trace, "--categories", "/dev/stdin", *options, input="io solve\n").stderr


def test_only_typed_category_rules_refuse_a_store(rankscope, trace, tmp_path):
    store, rules = tmp_path / "store", tmp_path / "rules"
    rules.write_text("io solve\n")
    rankscope.text("import", trace, "-o", store)
    with_rules = {**os.environ, "RANKSCOPE_CATEGORIES": str(rules)}
    assert rankscope.json("profile", store, env=with_rules) == rankscope.json("profile", store)
    assert rankscope.json("profile", trace, env=with_rules) != rankscope.json("profile", store)
    assert "--categories cannot change" in rankscope.run("info", store, "--categories", rules).stderr
