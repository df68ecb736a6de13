"""What commands may replace or remove, and what they must not pass over in a folder."""

import json
import os
import shutil
import subprocess

import pytest
from cli_support import running, two_ranks, write_rank
from programs import BIN, TIMEOUT, wait_until

# Without these two capabilities, the modes of files bind root too.
BOUND_BY_MODES = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(*words):
    return subprocess.run(list(map(str, words)), input="", capture_output=True, text=True, timeout=TIMEOUT)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    for rank in range(4):
        write_rank(tmp_path / "logs" / f"rank{rank}.json", rank)
    return tmp_path / "logs"


@pytest.mark.parametrize("program", [("rankscope-server", "--exit-with-stdin"), ("rankscope", "serve")])
@pytest.mark.parametrize("name", ["logs/rank0.json", "logs/rank1.json", "settings.json", "link", "logs"])
def test_a_connection_file_replaces_no_other_file(logs, tmp_path, program, name):
    (tmp_path / "settings.json").write_text('{"port": 80, "host": "example.org"}\n')
    (tmp_path / "link").symlink_to("logs/rank0.json")
    before = contents(tmp_path)
    done = run(BIN / program[0], program[1], logs / "rank0.json", "--connection-file", tmp_path / name)
    assert done.returncode != 0 and "another name" in done.stderr
    assert contents(tmp_path) == before


def test_what_was_written_over_a_connection_file_stays(logs, start_server):
    server = start_server(logs)
    server.file.write_text("mine")
    server.end()
    assert server.file.read_text() == "mine"


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_picture_replaces_only_an_earlier_picture(rankscope, server, tmp_path, suffix):
    picture, link = tmp_path / f"picture{suffix}", tmp_path / f"link{suffix}"
    picture.touch()
    link.symlink_to(picture.name)
    rankscope.text("render", server.source, "-o", picture)
    first = picture.read_bytes()
    rankscope.text("histogram", server.source, "--function", "MPI", "-o", link)
    assert link.is_symlink() and picture.read_bytes() != first

    picture.chmod(0o444)
    assert "read-only" in rankscope.fails(2, "render", server.source, "-o", picture)
    picture.chmod(0o644)
    theirs = first.replace(b"rankscope", b"a painter")
    picture.write_bytes(theirs)
    assert "no picture that rankscope made" in rankscope.fails(2, "render", server.source, "-o", link)
    assert contents(tmp_path) == {picture: theirs, link: theirs}


def test_a_picture_does_not_replace_its_source(rankscope, tmp_path):
    trace = two_ranks(tmp_path).rename(tmp_path / "trace.svg")
    before = contents(tmp_path)
    assert "is read by this command" in rankscope.fails(2, "render", trace, "-o", trace)
    assert contents(tmp_path) == before


def test_a_picture_goes_through_a_link_to_standard_output(rankscope, server, tmp_path):
    (tmp_path / "out.svg").symlink_to("/dev/stdout")
    assert rankscope.text("render", server.source, "-o", tmp_path / "out.svg").endswith("</svg>\n")


def test_clearing_takes_damaged_caches_and_spares_stores_named_like_them(rankscope, logs, tmp_path):
    place = tmp_path / "place"
    rankscope.text("info", logs, "--cache-dir", place)
    (cache,) = place.iterdir()
    damaged, imported, copied = (place / f"{name}-0123456789abcdef.rankscope" for name in "abc")
    rankscope.text("import", logs, "-o", damaged)
    rankscope.text("import", cache, "-o", imported)
    shutil.copytree(cache, copied)
    for store in (cache, damaged, copied):
        (store / "manifest").write_text("damaged")
    assert [entry["path"] for entry in rankscope.json("cache", "clear", "--cache-dir", place)] == [str(cache)]
    assert sorted(place.iterdir()) == [damaged, imported, copied]


def test_a_damaged_store_under_a_caches_own_name_stays(rankscope, logs, tmp_path):
    place = tmp_path / "place"
    rankscope.text("info", logs, "--cache-dir", place)
    (name,) = place.iterdir()
    shutil.rmtree(name)
    rankscope.text("import", logs, "-o", name)
    (name / "manifest").write_text("damaged")
    before = contents(name)
    assert rankscope.json("info", logs, "--cache-dir", place)["processes"] == 4
    assert contents(name) == before


@pytest.mark.parametrize("command", [("import",), ("export", "--as", "store")])
@pytest.mark.parametrize("exists", [True, False])
def test_a_store_goes_where_a_link_leads(rankscope, logs, tmp_path, command, exists):
    scratch, link = tmp_path / "scratch", tmp_path / "link"
    if exists:
        scratch.mkdir()
    link.symlink_to("scratch")
    rankscope.text(*command, logs, "-o", f"{link}/")
    assert link.is_symlink() and rankscope.json("info", scratch)["processes"] == 4
    assert "already exists" in rankscope.run(*command, logs, "-o", link).stderr


def test_a_loop_of_links_is_an_error(rankscope, logs, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "symbolic links" in rankscope.fails(1, "import", logs, "-o", tmp_path / "loop")


def test_the_next_export_removes_what_a_killed_one_left(rankscope, synth, logs, tmp_path):
    trace, folder = synth("--format", "paje", "--events", 200_000), tmp_path / "exports"
    folder.mkdir()
    with running([rankscope.path, "export", trace / "smpi.trace", "-o", folder / "cut.json"]) as export:
        wait_until(lambda: list(folder.iterdir()))
        export.kill()
    assert [path.name.startswith(".rankscope-") for path in folder.iterdir()] == [True]
    rankscope.text("export", logs, "-o", folder / "cut.json")
    assert list(folder.iterdir()) == [folder / "cut.json"]


def test_a_killed_synthesis_leaves_no_half_trace(tmp_path):
    with running([BIN / "rankscope-synth", tmp_path, "--format", "paje", "--events", "1e9"]) as synthesis:
        wait_until(lambda: list(tmp_path.iterdir()))
        synthesis.kill()
    assert run(BIN / "rankscope-synth", tmp_path, "--format", "paje", "--steps", 1).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["smpi.trace", "truth.json"]
    assert run(BIN / "rankscope-synth", tmp_path).returncode == 2


def test_an_export_becomes_no_further_rank(rankscope, logs, start_server, tmp_path):
    before = rankscope.json("profile", logs)
    for source in (logs, start_server(logs).source):
        assert "would be read as a part" in rankscope.fails(2, "export", source, "-o", logs / "cut.json")
    rankscope.text("export", *logs.iterdir(), "-o", logs / "cut.json")
    assert rankscope.json("profile", logs) == rankscope.json("profile", *logs.iterdir()) == before
    assert "cut.json" in rankscope.json("info", logs)["warnings"][0]["message"]
    assert rankscope.json("profile", logs / "cut.json") == before


def make_unreadable(path):
    path.chmod(0)


def leave_dangling(path):
    path.unlink()
    path.symlink_to("purged")


def close_its_folder(path):
    path.parent.chmod(0)


@pytest.mark.parametrize("lose, nested", [
    (make_unreadable, False), (leave_dangling, False), (make_unreadable, True), (close_its_folder, True)])
def test_a_rank_that_cannot_be_read_is_reported(logs, tmp_path, lose, nested):
    def rankscope(*words):
        return run(*BOUND_BY_MODES, BIN / "rankscope", *words, "--format", "json")

    for file in list(logs.iterdir()) if nested else []:
        file.with_suffix("").mkdir()
        file.rename(file.with_suffix("") / file.name)
    whole = shutil.copytree(logs, tmp_path / "whole")
    lose(next(logs.rglob("rank3.json")))
    assert "rank3" in rankscope("diagnose", logs).stderr
    rankscope("import", logs, "-o", tmp_path / "store")
    (warning,) = json.loads(rankscope("info", tmp_path / "store").stdout)["warnings"]
    assert (warning["kind"], warning["count"]) == ("unreadable_file", 1) and "rank3" in warning["message"]
    gate = rankscope("compare", whole, logs, "--fail-above", "5%")
    assert gate.returncode == 1 and "cannot judge" in gate.stderr
    next(logs.glob("rank3*")).rename(tmp_path / "gone")
    assert json.loads(rankscope("info", logs).stdout)["warnings"] == []


def test_a_folder_of_which_nothing_can_be_read_says_so(logs):
    for file in logs.iterdir():
        make_unreadable(file)
    done = run(*BOUND_BY_MODES, BIN / "rankscope", "info", logs)
    assert done.returncode == 1 and "rank0.json cannot be: Permission denied" in done.stderr


@pytest.mark.parametrize("form", ["otf2", "hpctoolkit"])
def test_a_trace_of_another_format_is_reported(rankscope, synth, form):
    folder = synth("--format", form, "--ranks", 2, "--steps", 2)
    assert rankscope.json("info", folder)["warnings"] == []
    shutil.copy(synth("--format", "paje", "--ranks", 2, "--steps", 2) / "smpi.trace", folder)
    (warning,) = rankscope.json("info", folder)["warnings"]
    assert warning["kind"] == "other_trace" and "smpi.trace, in paje" in warning["message"]
