"""Imports that are killed, starved or raced, sources that change, and caches among strangers."""

import contextlib
import json
import os
import random
import shutil
import signal
import stat
import struct
import subprocess
import time
from pathlib import Path

import pytest
from cli_support import NOBODY, TRACE_IN_FOLDER, ask, needs_root, running, two_ranks
from programs import BIN, TIMEOUT, wait_until
from server_process import mpirun, write_plain_trace

SLOTS = 60_000


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return write_plain_trace(tmp_path_factory.mktemp("faults") / "trace.json", SLOTS)


@pytest.fixture(scope="module")
def database(synth):
    return synth("--format", "hpctoolkit", "--ranks", 4, "--steps", 10)


@pytest.fixture
def default_cache(monkeypatch, tmp_path):
    """Lets the server choose the cache's place. Returns that in the home folder."""
    monkeypatch.delenv("RANKSCOPE_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home" / ".cache" / "rankscope"


def assert_whole(profile):
    assert [(row["calls"], row["exclusive_ns"]) for row in profile] == [(SLOTS // 3, SLOTS // 3 * 5000)] * 3


def unfinished(folder):
    return list(folder.glob(".rankscope-unfinished-*"))


def snapshot(folder):
    """All that a write would change, of everything below `folder`."""
    return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns, path.is_file() and path.read_bytes())
            for path in folder.rglob("*")}


def begun_import(launch, trace, cache):
    """A server that has just made its unfinished folder, or has already published it."""
    earlier = set(cache.glob("*"))
    server = launch(trace, "--cache-dir", cache)
    deadline = time.monotonic() + TIMEOUT
    while not set(cache.glob("*")) - earlier:
        assert time.monotonic() < deadline
        time.sleep(0.0005)
    return server.process


def stopped_import(launch, trace, cache):
    """A server that is stopped in the middle of its import."""
    while True:
        process = begun_import(launch, trace, cache)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        if unfinished(cache):
            return process
        process.kill()
        shutil.rmtree(cache)


def test_a_killed_import_leaves_nothing_that_is_believed_or_stays(rankscope, launch, trace, tmp_path):
    timed = begun_import(launch, trace, tmp_path / "timed")
    began = time.monotonic()
    wait_until(lambda: not unfinished(tmp_path / "timed"))
    length = time.monotonic() - began
    timed.kill()
    timed.wait()
    moments = random.Random(1)
    for attempt in range(10):
        cache = tmp_path / f"cache {attempt}"
        process = (begun_import if attempt else stopped_import)(launch, trace, cache)
        time.sleep(moments.uniform(0, length))
        process.kill()
        process.wait()
        assert_whole(rankscope.json("profile", trace, "--cache-dir", cache))
        assert len(list(cache.iterdir())) == 1


def test_an_import_that_is_overtaken_keeps_its_folder_while_it_lives(rankscope, launch, trace, tmp_path):
    cache = tmp_path / "shared"
    slow = stopped_import(launch, trace, cache)
    assert_whole(rankscope.json("profile", trace, "--cache-dir", cache))
    assert unfinished(cache)
    slow.kill()
    slow.wait()
    assert_whole(rankscope.json("profile", trace, "--cache-dir", cache))
    assert not unfinished(cache)


def test_what_another_host_left_is_removed_after_a_day(rankscope, trace, tmp_path):
    old, fresh = (tmp_path / f".rankscope-unfinished-another-host@1-0000000{number}" for number in (1, 2))
    for folder, hours in ((old, 25), (fresh, 23)):
        folder.mkdir()
        os.utime(folder, (time.time() - hours * 3600,) * 2)
    rankscope.text("info", trace, "--cache-dir", tmp_path)
    assert unfinished(tmp_path) == [fresh]


def test_the_loser_of_a_race_serves_the_winners_cache(rankscope, launch, trace, tmp_path):
    cache = tmp_path / "shared"
    slow = stopped_import(launch, trace, cache)
    assert_whole(rankscope.json("profile", trace, "--cache-dir", cache))
    (winner,) = cache.glob("*.rankscope")
    published = snapshot(winner)
    slow.send_signal(signal.SIGCONT)
    wait_until((tmp_path / "connection.json").exists)
    assert_whole(rankscope.json("profile", f"@{tmp_path / 'connection.json'}"))
    assert list(cache.iterdir()) == [winner] and snapshot(winner) == published


def test_servers_that_start_together_leave_one_cache(trace, tmp_path):
    command = [BIN / "rankscope", "profile", trace, "--cache-dir", tmp_path, "--format", "json"]
    with contextlib.ExitStack() as stack:
        for process in [stack.enter_context(running(command)) for _ in range(4)]:
            assert_whole(json.loads(process.communicate(timeout=TIMEOUT)[0]))
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("kilobytes", [4, 128, 256])
@pytest.mark.parametrize("command", ['info "$1" --cache-dir "$2"', 'import "$1" -o "$2/store"'])
def test_a_full_disk_is_reported_and_left_empty(trace, tmp_path, kilobytes, command):
    alone = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*alone, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("mount namespaces are not allowed here")
    script = f'mount -t tmpfs -o size={kilobytes}k none "$2"; "$0" {command}; echo $?; ls -A "$2"'
    done = subprocess.run([*alone, "sh", "-c", script, BIN / "rankscope", trace, tmp_path],
                          capture_output=True, text=True, timeout=TIMEOUT)
    assert done.stdout == "1\n"
    assert "free some space" in done.stderr and str(tmp_path) in done.stderr


def test_a_quota_on_file_size_is_reported(rankscope, trace, tmp_path):
    command = ["prlimit", "--fsize=100000", rankscope.path, "info", trace, "--cache-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 1 and "free some space" in done.stderr
    assert not list(tmp_path.iterdir())


def cut(file):
    os.truncate(file, 100)


def rewrite(file):
    with file.open("r+b") as opened:
        opened.seek(1000)
        opened.write(bytes(5000))


def replace(file):
    file.with_suffix(".new").write_bytes(bytes(file.stat().st_size))
    file.with_suffix(".new").replace(file)


def rewrite_keeping_time(file):
    before = file.stat()
    rewrite(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def split_into_loose_files(database):
    """Undo the merging of each rank's file into experiment.mt. Returns those files."""
    merged = (database / "experiment.mt").read_bytes()
    (database / "experiment.mt").unlink()
    count = struct.unpack_from(">I", merged, 4)[0]
    offsets = [struct.unpack_from(">Q", merged, 16 + 16 * rank)[0] for rank in range(count)]
    files = [database / f"solver-{rank:06}-000-a8c01a67-1-0.hpctrace" for rank in range(count)]
    for file, begin, end in zip(files, offsets, offsets[1:] + [-8]):
        file.write_bytes(merged[begin:end])
    return files


def test_each_of_many_sources_is_checked_for_each_query(rankscope, synth):
    database = synth("--format", "hpctoolkit", "--ranks", 100, "--steps", 1)
    files = split_into_loose_files(database)
    with running([rankscope.path, "batch", database]) as batch:
        assert len({slot["track"] for slot in ask(batch, "slots")}) == 100
        files[-1].write_bytes(files[0].read_bytes())
        assert files[-1].name in ask(batch, "slots")["error"]
    files[-1].unlink()
    files[-1].symlink_to("purged")
    assert files[-1].name in rankscope.fails(1, "info", database / "experiment.xml")


def test_a_source_that_is_rewritten_during_a_listing_is_an_error(rankscope, synth):
    database = synth("--format", "hpctoolkit", "--ranks", 4, "--events", 2_000_000)
    with running([rankscope.path, "slots", database, "--format", "csv"]) as listing:
        assert listing.stdout.readline().startswith("track,")  # The rest waits for us to read it.
        rewrite(database / "experiment.mt")
        _, complaint = listing.communicate(timeout=TIMEOUT)
    assert listing.returncode == 1 and "experiment.mt" in complaint


def test_a_store_that_is_written_over_while_served_is_an_error(rankscope, trace, tmp_path):
    rankscope.text("import", trace, "-o", tmp_path / "store")
    with running([rankscope.path, "batch", tmp_path / "store"]) as batch:
        assert_whole(ask(batch, "profile"))
        rewrite(tmp_path / "store" / "data-0")
        assert "data-0 was cut short, changed" in ask(batch, "profile")["error"]


@pytest.mark.parametrize("change", [cut, rewrite, rewrite_keeping_time, replace, os.unlink])
def test_a_source_that_changes_while_mapped_is_an_error(rankscope, database, tmp_path, change):
    copy = shutil.copytree(database, tmp_path / "database")
    with running([rankscope.path, "batch", copy]) as batch:
        assert ask(batch, "slots --limit 1")[0]["track"] == 0
        change(copy / "experiment.mt")
        for query in ("slots", "frame", "profile --from 10% --to 20%"):
            assert "experiment.mt" in ask(batch, query)["error"]


@pytest.mark.parametrize("change", [rewrite, replace])
def test_a_source_that_changes_during_its_import_leaves_no_cache(launch, trace, tmp_path, change):
    copy, cache = Path(shutil.copy(trace, tmp_path)), tmp_path / "changed"
    while True:
        process = stopped_import(launch, copy, cache)
        if not list(unfinished(cache)[0].glob("manifest")):  # Else it has read all there is.
            break
        process.kill()
        shutil.rmtree(cache)
    change(copy)
    process.send_signal(signal.SIGCONT)
    assert process.wait(TIMEOUT) == 1
    assert not list(cache.iterdir())


def test_a_source_that_is_cut_during_a_listing_is_an_error(rankscope, synth):
    database = synth("--format", "hpctoolkit", "--ranks", 4, "--events", 2_000_000)
    with running([rankscope.path, "slots", database, "--format", "csv"]) as listing:
        assert listing.stdout.readline().startswith("track,")  # The rest waits for us to read it.
        cut(database / "experiment.mt")
        _, complaint = listing.communicate(timeout=TIMEOUT)
    assert listing.returncode == 1 and "cut short" in complaint


def test_a_store_that_is_cut_while_mapped_is_an_error(rankscope, trace, tmp_path):
    rankscope.text("import", trace, "-o", tmp_path / "store")
    with running([rankscope.path, "batch", tmp_path / "store"]) as batch:
        assert len(ask(batch, "slots")) == SLOTS
        cut(max((tmp_path / "store").iterdir(), key=lambda file: file.stat().st_size))
        assert "cut short" in ask(batch, "slots")["error"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_cache_that_was_rebuilt_takes_no_space_any_more(rankscope, launch, trace, tmp_path, ranks):
    rankscope.text("info", trace, "--cache-dir", tmp_path / "cache")
    rewrite(max(tmp_path.glob("cache/*/data-*"), key=lambda file: file.stat().st_size))
    server = launch(trace, launcher=mpirun(ranks))
    assert server.client().slot_count() == SLOTS
    assert len(rankscope.json("slots", f"@{server.file}")) == SLOTS

    def removed_but_mapped():
        maps = (line for pid in server.ranks() for line in Path(f"/proc/{pid}/maps").read_text().splitlines())
        return [line for line in maps if "/data-" in line and line.endswith("(deleted)")]

    wait_until(lambda: not removed_but_mapped(), 10)


def test_a_cache_is_stale_even_if_its_source_keeps_size_and_time(rankscope, tmp_path):
    source = two_ranks(tmp_path)
    rankscope.text("info", source)
    before = source.stat()
    source.write_text(source.read_text().replace("solve", "SOLVE"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [cache["stale"] for cache in rankscope.json("cache", "list", source)] == [True]
    assert "SOLVE" in rankscope.text("profile", source)
    assert [cache["stale"] for cache in rankscope.json("cache", "list", source)] == [False]


def test_clearing_spares_running_servers_and_what_is_no_cache(rankscope, trace, tmp_path):
    where = ("--cache-dir", tmp_path)
    store = tmp_path / "mine-0123456789abcdef.rankscope"
    rankscope.text("import", trace, "-o", store)
    with running([rankscope.path, "batch", trace, *where]) as batch:
        ask(batch, "info")
        assert [cache["source"] for cache in rankscope.json("cache", "clear", *where)] == [str(trace)]
        assert_whole(ask(batch, "profile"))
    assert list(tmp_path.iterdir()) == [store]


def test_caches_are_private_whatever_the_umask(rankscope, tmp_path, default_cache):
    rankscope.text("info", two_ranks(tmp_path), umask=0)
    root = tmp_path / ".rankscope-cache"
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in (root, *root.iterdir())] == [0o700, 0o700]


def give_away(folder):
    os.chown(folder, NOBODY, NOBODY)


def open_to_all(folder):
    folder.chmod(0o777)


def turn_into_link(folder):
    folder.symlink_to(folder.rename(folder.parent.parent / "elsewhere"))


@pytest.mark.parametrize("plant", [pytest.param(give_away, marks=needs_root), open_to_all, turn_into_link])
@pytest.mark.parametrize("planted", [".rankscope-cache", ".rankscope-cache/*"])
def test_a_planted_cache_is_not_used(rankscope, tmp_path, default_cache, plant, planted):
    (tmp_path / "run").mkdir()
    source = two_ranks(tmp_path / "run")
    expected = rankscope.json("profile", source)
    (folder,) = source.parent.glob(planted)
    plant(folder)
    before = snapshot(folder)
    assert rankscope.json("profile", source) == expected
    manifests = [os.path.realpath(file) for file in tmp_path.rglob("manifest")]
    assert len(set(manifests)) == 2 and snapshot(folder) == before


def test_a_read_only_folder_gets_its_cache_at_home(rankscope, tmp_path, default_cache):
    (tmp_path / "archive").mkdir()
    source = two_ranks(tmp_path / "archive")
    source.parent.chmod(0o555)
    assert rankscope.json("info", source)["slots"] == 5
    assert list(source.parent.iterdir()) == [source]
    assert rankscope.json("cache", "clear", source)[0]["path"].startswith(str(default_cache))
    assert not list(default_cache.iterdir())


@pytest.mark.parametrize("form, inside", TRACE_IN_FOLDER.items())
def test_sources_are_never_written_to(rankscope, synth, tmp_path, form, inside):
    folder = synth("--format", form, "--ranks", 2, "--steps", 2)
    before = snapshot(folder)
    rankscope.text("import", folder / inside, "-o", tmp_path / "store")
    stored = snapshot(tmp_path / "store")
    queries = ["profile", "frame", "slots"]
    assert rankscope.batch(folder / inside, queries) == rankscope.batch(tmp_path / "store", queries)
    rankscope.text("cache", "clear", folder / inside)
    assert snapshot(folder) == before and snapshot(tmp_path / "store") == stored
