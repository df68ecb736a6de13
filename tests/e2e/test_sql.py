"""`rankscope sql`: its output, its launches, its ranks, and how it is cancelled."""

import re
import shlex
import signal
from pathlib import Path

import pytest
from cli_support import running, terminal, two_ranks
from programs import ROOT, TIMEOUT, wait_until
from server_process import cpu_share

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM slots, n"


@pytest.fixture(scope="module")
def training(synth):
    return synth("--format", "chrome", "--ranks", 2, "--steps", 15) / "ranks"


def sql(statement, *options):
    return shlex.join(["sql", statement, *options])


def test_tables_have_the_columns_and_values_of_the_listings(rankscope, server):
    window = ["--from", "20%", "--to", "40%", "--processes", "1-2"]
    for table, listing in {"slots": "slots", "messages": "messages", "collectives": "collectives",
                           "members": "collectives --members"}.items():
        rows, listed = rankscope.batch(
            server.source, [sql(f"SELECT * FROM {table}", *window), f"{listing} {shlex.join(window)}"])
        assert listed and [{key: row[key] for key in listed[0]} for row in rows] == listed


def test_each_value_keeps_its_type_in_every_format(rankscope, server):
    statement = ("-- A comment is no option.\n"
                 "SELECT column1 AS x FROM (VALUES (NULL), (9007199254740993), (0.5), ('=a'), (-2))")
    assert [row["x"] for row in rankscope.json("sql", server.source, statement)] == [
        None, 9007199254740993, 0.5, "=a", -2]
    assert rankscope.text("sql", server.source, statement, "--format", "csv").split("\n") == [
        "x", "", "9007199254740993", "0.5", "'=a", "-2", ""]
    assert rankscope.text("sql", server.source, statement).split() == [
        "x", "-", "9,007,199,254,740,993", "0.5", "=a", "-2"]
    assert rankscope.text("sql", server.source, "SELECT 1 AS a WHERE 0", "--format", "csv") == "a\n"


def test_a_table_for_people_has_units(rankscope, tmp_path):
    statement = ("SELECT avg(depth) AS depth, avg(duration_ns) AS mean_ns, sum(duration_ns) AS total_ns, "
                 "-5 AS bytes, function FROM slots WHERE function = 'solve'")
    heading, row = rankscope.text("sql", two_ranks(tmp_path), statement).splitlines()
    assert heading.split() == ["depth", "mean", "total", "bytes", "function"]
    assert re.split(r"\s\s+", row.strip()) == ["1", "55.0 us", "110 us", "-5 B", "solve"]


def test_the_manual_has_the_schema(rankscope, server):
    columns = {}
    for row in rankscope.json("sql", server.source, "--schema"):
        columns.setdefault(row["table"], []).append(row["column"])
    manual = re.findall(r"^\| `(\w+)` \|[^|]+\|(.+)\|$", (ROOT / "docs/sql.md").read_text(), re.M)
    assert {table: re.findall(r"`(\w+)`", names) for table, names in manual} == columns


def test_a_mistake_is_wrong_usage(rankscope, server):
    assert "(line 1, column 8); slots has track" in rankscope.fails(
        2, "sql", server.source, "SELECT length FROM slots")
    assert "no statement" in rankscope.fails(2, "sql", server.source)


@pytest.mark.parametrize("scope", [[], ["--from", "30%", "--to", "70%", "--processes", "1"]])
def test_launches_add_up_to_the_profile(rankscope, training, scope):
    by_operator = "SELECT operator, sum(duration_ns) AS ns FROM launches GROUP BY 1"
    either = "SELECT count(*) FROM launches WHERE {0}launch_ns < 9e6 OR {0}launch_ns BETWEEN 5e6 AND 4e7"
    profile, whole, parts, indexed, plain = rankscope.batch(training, [
        shlex.join(["profile", "--launched", *scope]), sql(by_operator, *scope),
        sql("SELECT operator, sum(ns) AS ns FROM parts GROUP BY 1", "--each-process", by_operator, *scope),
        sql(either.format(""), *scope), sql(either.format("+"), *scope)])
    expected = {row["function"]: row["gpu_exclusive_ns"] for row in profile if row["gpu_exclusive_ns"]}
    assert expected and {row["operator"]: row["ns"] for row in whole} == expected
    assert parts == whole and indexed == plain


def test_launches_are_the_same_when_they_are_read_in_many_stretches(rankscope, training):
    at_once = rankscope.json("sql", training, "SELECT * FROM launches")
    assert len(at_once) > 256  # So many fit into the least memory.
    assert rankscope.json("sql", training, "SELECT * FROM launches", "--memory", "1M") == at_once


def test_each_process_gives_the_same_on_three_ranks(rankscope, small_trace):
    words = ["sql", small_trace, "--each-process",
             "SELECT function, avg(duration_ns) AS mean_ns FROM slots GROUP BY 1", "SELECT * FROM parts"]
    alone = rankscope.json(*words)
    assert {row["process"] for row in alone} == {0, 1, 2, 3}
    assert rankscope.json(*words, "-n", 3) == alone


@pytest.mark.parametrize("words, stage", [
    ([ENDLESS], "reading slots"), (["--each-process", ENDLESS, "SELECT * FROM parts"], "each process")])
def test_progress_is_shown_and_ctrl_c_ends_the_work(rankscope, server, words, stage):
    with terminal() as (screen, read_until), running([rankscope.path, "sql", server.source, *words],
                                                     stderr=screen) as client:
        read_until(stage)
        client.send_signal(signal.SIGINT)
        assert client.wait(TIMEOUT) == -signal.SIGINT
    wait_until(lambda: cpu_share([server.contact["pid"]], 0.2) < 0.05)


def test_temporary_files_lie_in_the_cache_folder_and_have_no_name(rankscope, start_server, tmp_path):
    rankscope.text("import", two_ranks(tmp_path), "-o", tmp_path / "store")
    server = start_server(tmp_path / "store", "--cache-dir", tmp_path / "cache", "--memory", "8M")
    spilling = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) "
                "SELECT format('%1000d', a.i) FROM (SELECT i, zeroblob(1000) FROM n GROUP BY 1, 2) a, n")

    def temporary_files():
        links = [str(link.resolve()) for link in Path(f"/proc/{server.contact['pid']}/fd").iterdir()]
        return [link for link in links if link.startswith(f"{tmp_path}/cache/") and "(deleted)" in link]

    with running([rankscope.path, "sql", server.source, spilling, "--format", "csv"]):
        wait_until(temporary_files)
        assert not list((tmp_path / "cache").iterdir())
    wait_until(lambda: not temporary_files())
