"""The Python package, against the real programs."""

import io
import os
import re
import signal
import subprocess
import sys
import threading
import typing
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import copytree

import pytest
from cli_support import write_trace
from pictures import colors_of, stretches
from programs import BIN, ROOT, TIMEOUT, wait_until
from server_process import is_alive

PACKAGE = ROOT / "client" / "python"
sys.path.insert(0, str(PACKAGE))
import rankscope as package  # noqa: E402
from rankscope import Error, Records, Trace  # noqa: E402


def connect(*source, **options):
    return Trace(*source, program=BIN / "rankscope", **options)


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(child) for file in lists for child in file.read_text().split()}


@pytest.fixture(scope="module")
def trace(server):
    with connect(server.source) as opened:
        yield opened


@pytest.mark.parametrize("method, options, words", [
    ("info", {}, ""),
    ("tracks", {"processes": [0, 3], "by": None}, "--processes 0,3"),
    ("stack", {"at_ns": 5_000_000, "tracks": range(1, 3)}, "--at 5ms --tracks 1-2"),
    ("profile", {"from_": "10%", "to_ns": 90_000_000, "tree": True}, "--from 10% --to 90ms --tree"),
    ("profile", {"from_ns": -5, "tree": False}, "--from=-5ns"),
    ("slots", {"min_length": "1ms", "tracks": range(0, 4, 2)}, "--min-length 1ms --tracks 0,2"),
    ("messages", {"limit": 7}, "--limit 7"),
    ("collectives", {"members": True}, "--members"),
    ("counters", {}, ""),
    ("markers", {}, ""),
    ("frame", {"columns": 20}, "--columns 20"),
    ("critical_path", {"limit": 3}, "--limit 3"),
    ("gpu", {}, ""),
    ("matrix", {"bins": 2}, "--bins 2"),
    ("iterations", {"no_cells": True}, "--no-cells"),
    ("clocks", {}, ""),
    ("compare", {"base_to": "50%", "from_": "50%"}, "--base-to 50% --from 50%"),
    ("sql", {"schema": True}, "--schema"),
    ("slots", {"attributes": True, "limit": 5}, "--attributes --limit 5"),
])
def test_answers_are_those_of_the_command_line(trace, server, rankscope, method, options, words):
    command = method.replace("_", "-")
    assert getattr(trace, method)(**options) == rankscope.json(command, server.source, *words.split())


def keywords_of(function):
    """Its own, and those of the TypedDict that it unpacks, as options."""
    names = set(function.__annotations__)
    for name in re.findall(r"Unpack\[keywords\.(\w+)\]", function.__annotations__.get("options", "")):
        names |= set(typing.get_type_hints(getattr(package.options, name)))
    return {name.removesuffix("_ns").rstrip("_").replace("_", "-") for name in names}


def test_every_command_has_a_method_whose_keywords_are_its_options(rankscope):
    commands = re.findall(r"^  ([a-z-]+) ", rankscope.text("--help").split("\n\n")[2], re.MULTILINE)
    assert {"info", "sql", "report", "stop"} <= set(commands)
    own_parameters = {"options", "return", "pattern", "statement", "base", "action", "trace", "program",
                      "height"}
    given_otherwise = {"render": {"output"}, "view": {"connection-file", "no-browser"}, "batch": {"binary"},
                       "search": {"function"}, "histogram": {"function"}, "info": {"limit"},
                       "import": {"limit"}, "cache": {"limit"}}
    for command in commands:
        name = {"batch": "query", "import": "import_"}.get(command, command.replace("-", "_"))
        method = getattr(Trace, name, None) or getattr(package, name, None)
        assert callable(method), f"{command} has no method"
        own, opening = (set(re.findall(r"^  (?:-\w, )?--?([a-z-]+)", part, re.MULTILINE))
                        for part in rankscope.text(command, "--help").split("Starting and reaching"))
        assert own - {"format"} - given_otherwise.get(command, set()) <= keywords_of(method), command
        assert command == "batch" or keywords_of(method) - own_parameters <= own | opening, command
        assert opening <= keywords_of(Trace.__init__)


STATEMENTS = [
    "-- A comment, and a line break.\nSELECT * FROM slots",
    "SELECT nullif(depth, 1) AS gaps, depth / 2.0 AS half, nullif(function, 'main') AS name, NULL AS absent,"
    " CASE depth WHEN 0 THEN 'top' WHEN 1 THEN 0.5 ELSE depth END AS mixed, 1e999 AS endless FROM slots",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)"
    " SELECT CASE WHEN i > 25000 THEN i + (1 << 62) END AS late, iif(i > 25000, 'a', i) AS changing FROM n",
]


@pytest.mark.parametrize("statement", STATEMENTS, ids=["slots", "kinds", "kinds that change"])
def test_records_columns_chunks_and_pandas_agree_with_json(trace, server, rankscope, statement):
    expected = rankscope.json("sql", server.source, statement)
    by_column = {key: [row[key] for row in expected] for key in expected[0]}
    assert trace.sql(statement) == expected
    columns = trace.columns.sql(statement)
    assert (dict(columns), columns.rows) == (by_column, len(expected))
    chunks = list(trace.chunks.sql(statement))
    assert {key: [value for chunk in chunks for value in chunk[key]] for key in by_column} == by_column
    table = columns.to_pandas().astype(object)
    assert table.where(table.notna(), None).to_dict("list") == by_column


def test_one_table_of_several_comes_as_columns(trace):
    expected = [row["bytes"] for row in trace.matrix()["cells"]]
    assert trace.columns.table("matrix", "cells")["bytes"] == expected
    with pytest.raises(Error, match="'sizes'"):
        list(trace.chunks.table("matrix", "sells"))


def test_an_empty_answer_keeps_its_columns(trace):
    full = trace.slots(limit=1).to_pandas()
    for empty in (trace.slots(function="absent"), trace.columns.slots(function="absent"),
                  *trace.chunks.slots(function="absent")):
        table = empty.to_pandas()
        assert table.empty and table.dtypes.equals(full.dtypes)
    assert trace.sql("SELECT 1 AS one WHERE 0").columns == ["one"]
    assert "lost_ns" in trace.diagnose(from_="1000s").to_pandas()
    assert "idle_ns" in trace.gpu()["devices"].columns and "message" in trace.info()["warnings"].columns


def counting(end):
    return f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {end}) SELECT i FROM n"


def test_other_queries_may_come_between_chunks(trace):
    numbers, chunks = [], 0
    for chunk in trace.chunks.sql(counting(100_000)):
        assert trace.info()["tracks"] == 4
        numbers, chunks = numbers + chunk["i"], chunks + 1
    assert chunks > 1 and numbers == list(range(100_000))


def test_leaving_an_endless_answer_cancels_it_and_keeps_the_connection(server):
    with connect(server.source) as opened:
        before = children(os.getpid())
        assert next(opened.chunks.sql(counting(10**18)))["i"][0] == 0
        assert opened.info()["tracks"] == 4 and children(os.getpid()) == before
        unfinished = opened.chunks.sql(counting(10**18))
        next(unfinished)
    with pytest.raises(Error, match="closed"):
        next(unfinished)


def test_a_comparison_takes_a_source_or_an_open_trace(trace, server, synth, rankscope):
    base = synth("--ranks", 4, "--steps", 2)
    expected = rankscope.json("compare", base, server.source)
    with connect(base) as opened:
        assert trace.compare(base) == trace.compare(opened) == expected
        assert opened.info()["tracks"] == 4
    with pytest.raises(Error, match="allows 5 %"):
        trace.compare(base, fail_above="5%")
    assert trace.info()["tracks"] == 4


def test_reports_exports_stores_and_caches(trace, tmp_path):
    assert trace.report(tmp_path / "run.md", title="Mine")["bytes"] == (tmp_path / "run.md").stat().st_size
    assert trace.export(tmp_path / "cut.json", processes=[1])["tracks"] == 1
    options = {"program": BIN / "rankscope", "cache_dir": tmp_path / "cache"}
    assert package.import_(tmp_path / "cut.json", output=tmp_path / "store", **options)["tracks"] == 1
    Trace(tmp_path / "cut.json", **options).close()
    assert [row["format"] for row in package.cache("clear", tmp_path / "cut.json", **options)] == ["chrome"]
    assert package.cache("list", tmp_path / "cut.json", **options) == []


def test_stop_ends_a_running_server(start_server, small_trace):
    running = start_server(small_trace)
    connect(running.source).stop()
    assert running.process.wait(TIMEOUT) == 0


def test_a_view_shares_the_connection_and_keeps_its_token_out_of_the_notebook(server, rankscope, tmp_path):
    def policy(url):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            return response.headers["Content-Security-Policy"]

    with connect(server.source) as opened:
        view = opened.view()
        frame = view._repr_html_()
        assert view.url.split("token=")[1] not in frame + repr(view)
        assert policy(re.search('src="(.*?)"', frame)[1]).endswith("http://127.0.0.1:*")
        assert policy(server.contact["url"]).endswith("frame-ancestors 'self'")
        assert rankscope.json("tracks", opened.serve(tmp_path / "shared.json")) == opened.tracks()
    assert not (tmp_path / "shared.json").exists() and server.process.poll() is None


def test_a_histogram_takes_its_pattern(trace, server, rankscope):
    assert trace.histogram("=smooth") == rankscope.json("histogram", server.source, "=smooth")


def test_a_diagnosis_is_its_findings_and_keeps_the_rest(trace, server, rankscope, capsys):
    whole = rankscope.json("diagnose", server.source, "--by", "process")
    diagnosis = trace.diagnose(by="process")
    assert (diagnosis, diagnosis.account) == (whole["findings"], whole["account"])
    assert diagnosis.breakdown == whole["by_process"]
    assert diagnosis.figures["parallel_efficiency"] == whole["parallel_efficiency"]
    assert trace.diagnose(from_="1000s").notes == ["Nothing runs in this window and selection."]
    assert "Nothing runs" in capsys.readouterr().err


def test_awkward_names_arrive_whole(tmp_path):
    names = ["it's \"so\" \\ $HOME", "--limit", "# größe", "two\nlines"]
    file = write_trace(tmp_path / "a trace.json", [(0, name, i, 1) for i, name in enumerate(names)])
    with connect(file, n=2) as opened:
        assert opened.info()["server_ranks"] == 2
        assert [opened.search(name)[0]["function"] for name in names] == names


def test_a_frame_keeps_integers_exact_beside_gaps():
    table = Records([{"time_ns": 2**62 + 1, "name": "a"}, {"time_ns": None, "name": None}]).to_pandas()
    assert int(table["time_ns"][0]) == 2**62 + 1
    assert table["time_ns"].isna().tolist() == [False, True]


def test_values_from_pandas_serve_as_options(trace):
    slots = trace.slots(depth=0).to_pandas()
    stacks = trace.stack(at_ns=slots["begin_ns"].max(), tracks=slots["track"][:2])
    assert [(row["track"], row["stack"][0]) for row in stacks] == [(0, "main"), (1, "main")]


def test_a_notebook_gets_pictures_and_tables(trace):
    colors = colors_of(io.BytesIO(trace.render(width=640, color="category")._repr_png_()))
    computing, communicating = ((colors == color).mean() for color in (0x4c8fd0, 0xdc4c46))
    assert colors.shape[1] == 640 and computing > 0.1 and communicating > 0.002
    assert "<td>main</td>" in trace.profile()._repr_html_()


def test_a_saved_picture_replaces_only_an_earlier_one(trace, tmp_path):
    for width in (640, 800):
        picture = trace.render(width=width)
        picture.save(tmp_path / "picture.png")
        assert (tmp_path / "picture.png").read_bytes() == picture.png
    (tmp_path / "photo.png").write_text("mine")
    with pytest.raises(Error, match="no picture that rankscope made"):
        picture.save(tmp_path / "photo.png")
    assert (tmp_path / "photo.png").read_text() == "mine"


@pytest.mark.parametrize("options, words", [
    ({"bogus": 1}, "no option --bogus"), ({"from_": 5}, "--from"), ({"tracks": []}, "--tracks"),
])
def test_a_failed_query_leaves_the_trace_open(trace, options, words):
    with pytest.raises(Error, match=words):
        trace.profile(**options)
    assert trace.info()["tracks"] == 4


def test_opening_fails_with_the_cause(tmp_path):
    with pytest.raises(Error, match="missing.otf2"):
        connect(tmp_path / "missing.otf2")
    with pytest.raises(Error, match="program="):
        Trace("trace", program=tmp_path / "absent")


def test_warnings_reach_stderr(tmp_path, capsys):
    file = tmp_path / "cut.json"
    file.write_text('[{"ph": "X", "name": "a", "pid": 0, "tid": 0, "ts": 0, "dur": 1}, {"ph": "X", "na')
    with connect(file) as opened:
        message = opened.info()["warnings"][0]["message"]
        opened.profile()
    assert message in capsys.readouterr().err


def test_threads_get_their_own_answers(trace):
    wanted = [0, 1, 2, 3] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda track: trace.tracks(tracks=track)[0]["track"], wanted)) == wanted


def test_one_process_serves_all_queries_and_ends_with_its_server(small_trace):
    before = children(os.getpid())
    with connect(small_trace) as opened:
        started = children(os.getpid()) - before
        opened.profile()
        assert len(started) == 1 and children(os.getpid()) - before == started
        started |= children(*started)
    wait_until(lambda: not any(map(is_alive, started)))
    with pytest.raises(Error, match="closed"):
        opened.info()


def test_an_interrupted_query_does_not_answer_the_next(start_server, small_trace):
    slow = start_server(small_trace)

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with connect(slow.source) as opened:
        slow.process.send_signal(signal.SIGSTOP)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, interrupt).start()
            opened.profile()
        slow.process.send_signal(signal.SIGCONT)
        assert [row["track"] for row in opened.tracks()] == [0, 1, 2, 3]


def test_the_example_finds_the_straggler_with_the_package_that_pip_installs(synth, rankscope, tmp_path):
    def python(*words):
        environment = {**os.environ, "PYTHONPATH": "site", "PATH": f"{BIN}:{os.environ['PATH']}"}
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, env=environment, text=True,
                                       timeout=TIMEOUT)

    python("-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", "site",
           copytree(PACKAGE, tmp_path / "source"))
    version = rankscope.text("--version").split()[1]
    assert (tmp_path / "site" / f"rankscope-{version}.dist-info").is_dir()
    assert (tmp_path / "site" / "rankscope" / "py.typed").exists()

    run = synth("--ranks", 8, "--steps", 5, "--fault", "straggler:6")
    assert python(ROOT / "docs" / "examples" / "straggler.py", run, "plot.png").startswith("Rank 6 spends ")
    colors = colors_of(tmp_path / "plot.png")
    red, silver = (stretches((colors == color).sum(axis=0) > 50, 20) for color in (0xd62728, 0xc0c0c0))
    assert len(red) == 1 and [bar.start < red[0].start for bar in silver] == [True] * 6 + [False]
