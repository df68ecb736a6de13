"""`export`. Replays are tested in test_simgrid.py."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import TRACE_IN_FOLDER
from programs import TIMEOUT

KINDS = ["otf2", "chrome", "store"]
# Wiring, a message of a process without states, a counter of no process, and a slot without length.
PAJE_EVENTS = {f"Define{kind}Type": "Name Type" for kind in ("Container", "State", "Link", "Variable")} | {
    name: f"Time Type Container {fields}" for name, fields in [
        ("CreateContainer", "Name"), ("PushState", "Value"), ("PopState", ""), ("SetVariable", "Value"),
        ("StartLink", "Value StartContainer Key"), ("EndLink", "Value EndContainer Key")]}
PAJE = "".join(f"%EventDef Paje{name} {name}\n" + "".join(f"% {field} string\n" for field in fields.split())
               + "%EndEventDef\n" for name, fields in PAJE_EVENTS.items()) + """DefineContainerType MPI 0
DefineContainerType LINK 0
DefineStateType STATE MPI
DefineLinkType ARROW 0
DefineVariableType load LINK
CreateContainer 0 MPI 0 rank-2
CreateContainer 0 MPI 0 rank-5
CreateContainer 0 MPI 0 rank-7
CreateContainer 0 LINK 0 cable
StartLink 0 ARROW 0 topology rank-2 w
EndLink 0 ARROW 0 topology cable w
SetVariable 0 load cable 3
PushState 1 STATE rank-2 solve
PushState 1 STATE rank-5 PMPI_Recv
PushState 2 STATE rank-2 PMPI_Isend
StartLink 2 ARROW 0 PTP rank-2 a
PopState 2 STATE rank-2
PopState 2 STATE rank-2
StartLink 2 ARROW 0 PTP rank-7 b
EndLink 3 ARROW 0 PTP rank-5 a
EndLink 3 ARROW 0 PTP rank-5 b
PopState 4 STATE rank-5
PushState 5 STATE rank-2 PMPI_Send
StartLink 5 ARROW 0 PTP rank-2 c
PushState 6 STATE rank-5 PMPI_Recv
EndLink 8 ARROW 0 PTP rank-5 c
PopState 8 STATE rank-5
PopState 9 STATE rank-2
"""


@pytest.fixture(scope="module", params=TRACE_IN_FOLDER)
def source(request, synth):
    return synth("--format", request.param, "--ranks", 4, "--steps", 3) / TRACE_IN_FOLDER[request.param]


def rows(table, *columns):
    return sorted((tuple(row[column] for column in columns) for row in table), key=repr)


def assert_valid_otf2(folder):
    done = subprocess.run(["otf2-print", "-Werror", "--silent", folder / "traces.otf2"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("kind", KINDS)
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
    message = ["from_process", "to_process", "send_ns", "receive_ns", "bytes", "tag"]
    collective = ["operation", "root", "members", "begin_ns", "end_ns", "bytes"]
    assert rows(after[1], *message) == rows(before[1], *message)
    assert rows(after[2], *collective) == rows(before[2], *collective)


def check_exports(trace, format_name, folder):
    sample = folder / "samples" / format_name / "sample"
    sample.mkdir(parents=True)
    (sample / "expected.json").write_text(json.dumps({"open": str(trace)}))
    script = Path(__file__).parents[2] / "scripts" / "check-exports"
    done = subprocess.run([sys.executable, "-B", script, folder / "samples"], capture_output=True, text=True,
                          timeout=TIMEOUT)
    assert (done.returncode, done.stdout) == (0, "1 of 1 samples keep their answers in every format\n"), done


def test_a_whole_export_answers_as_its_source(source, tmp_path):
    check_exports(source, "otf2", tmp_path)


def test_wiring_and_what_has_no_track_keep_their_meaning(rankscope, tmp_path):
    (tmp_path / "run.trace").write_text(PAJE)
    assert rows(rankscope.json("messages", tmp_path / "run.trace"), "kind", "from_process") == [
        ("message", 2), ("message", 2), ("message", 7), ("wiring", None)]
    check_exports(tmp_path / "run.trace", "paje", tmp_path)


def test_a_blocking_receive_in_otf2_is_posted_when_its_call_begins(rankscope, tmp_path):
    (tmp_path / "run.trace").write_text(PAJE)
    rankscope.text("export", tmp_path / "run.trace", "--as", "otf2", "-o", tmp_path / "cut")
    assert_valid_otf2(tmp_path / "cut")
    cells = rankscope.json("matrix", tmp_path / "cut", "--from", "5s")["cells"]
    assert rows(cells, "from_process", "to_process", "late_receiver_ns") == [(2, 5, 10**9)]


def test_lanes_and_counters_of_one_name_stay_apart(rankscope, tmp_path):
    events = [{"ph": "X", "name": 'k"\x1b', "cat": "kernel", "tid": tid, "ts": ts, "dur": 4}
              for tid, ts in [(1, 0), (1, 2), (2, 0)]]
    events += [{"ph": "C", "pid": pid, "name": "c", "ts": 1, "args": {"value": pid}} for pid in (0, 1)]
    (tmp_path / "rank3.json").write_text(json.dumps([*events, {"ph": "i", "name": "late", "ts": 9}]))
    assert [row["lane"] for row in rankscope.json("tracks", tmp_path / "rank3.json")] == [0, 1, 0]
    check_exports(tmp_path / "rank3.json", "chrome", tmp_path)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("window, spans", [("", [(0, 100, 5), (10, 90, 2)]),
                                           ("--from 20us --to 50us", [(20, 60, 4), (20, 50, 2)])])
def test_idle_samples_at_the_ends_of_a_track_are_kept(rankscope, tmp_path, kind, window, spans):
    facts = [(0, "stack_facts", {"id": 1, "parent": 0, "function": "solve"}),
             (1, "sample_facts", {"times_ns": [0, 40000, 45000, 60000, 100000], "stacks": [0, 1, 1, 0, 0]}),
             (2, "sample_facts", {"times_ns": [10000, 90000], "stacks": [0, 0]})]
    events = [{"ph": "M", "pid": 0, "tid": tid, "name": name, "args": args} for tid, name, args in facts]
    (tmp_path / "run.json").write_text(json.dumps({"rankscopeFacts": True, "traceEvents": events}))
    rankscope.text("export", tmp_path / "run.json", *window.split(), "--as", kind, "-o", tmp_path / "cut")
    tracks, profile = rankscope.batch(tmp_path / "cut", ["tracks", "profile"])
    assert [(row["begin_ns"] / 1000, row["end_ns"] / 1000, row["steps"]) for row in tracks] == spans
    assert rows(profile, "function", "calls", "inclusive_ns") == [("solve", None, 20000)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_window_keeps_a_counters_last_value_and_counts_what_tracks_lose(rankscope, tmp_path, kind):
    events = [{"ph": "X", "name": "a", "tid": tid, "ts": ts, "dur": 10}
              for tid, ts in [(1, 0), (1, 70), (2, 90)]]
    events.append({"ph": "C", "name": "watts", "ts": 0, "args": {"value": 2}})
    (tmp_path / "run.json").write_text(json.dumps(events))
    done = rankscope.json("export", tmp_path / "run.json", "--to=50us", "--as", kind, "-o", tmp_path / "cut")
    assert rows(done["warnings"], "kind", "count") == [("track_left_out", 1), ("track_shortened", 1)]
    assert rankscope.json("counters", tmp_path / "cut")[0]["total"] == pytest.approx(2 * 50e-6)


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


def facts_in(rankscope, trace, *options):
    """The meanings of functions, the devices of tracks and the arrows, as a Chrome export spells them out."""
    events = json.loads(rankscope.text("export", trace, *options, "--as", "chrome", "-o", "-"))["traceEvents"]
    meanings = {event["args"]["name"]: event["args"]["facts"]["meaning"]
                for event in events if event["name"] == "function_facts"}
    devices = [event["args"]["facts"].get("device") for event in events if event["name"] == "thread_name"]
    return meanings, devices, [event["args"] for event in events if event["ph"] == "s"]


@pytest.fixture
def two_gpus(tmp_path):
    """Two ranks that drive two GPUs each, with a flow between their host threads."""
    folder = tmp_path / "ranks"
    folder.mkdir()
    for rank in (0, 1):
        events = [{"ph": "X", "name": "forward", "cat": "user_annotation", "pid": 50, "tid": 1,
                   "ts": 0, "dur": 40},
                  {"ph": "X", "name": "load", "cat": "cpu_op", "pid": 50, "tid": 2, "ts": 2, "dur": 5},
                  {"ph": "s", "name": "fwdbwd", "id": 1, "pid": 50, "tid": 1, "ts": 1},
                  {"ph": "f", "name": "fwdbwd", "id": 1, "pid": 50, "tid": 2, "ts": 3, "bp": "e"}]
        for device, work, category in [(2, "gemm", "kernel"), (3, "own_copy", "gpu_memcpy")]:
            on_gpu = {"ph": "X", "pid": device, "tid": 7, "args": {"correlation": device, "device": device}}
            events += [{**on_gpu, "name": "cudaGraphLaunch", "cat": "cuda_runtime", "pid": 50, "tid": 1,
                        "ts": device * 5, "dur": 2},
                       {**on_gpu, "name": "forward", "cat": "gpu_user_annotation", "ts": 19, "dur": 12},
                       {**on_gpu, "name": work, "cat": category, "ts": 20, "dur": 10}]
        (folder / f"rank{rank}.json").write_text(json.dumps({"traceEvents": events}))
    return folder


@pytest.mark.parametrize("kind", [*KINDS, "aligned"])
def test_roles_devices_and_launches_are_kept(rankscope, two_gpus, tmp_path, kind):
    meanings, devices, arrows = before = facts_in(rankscope, two_gpus)
    assert [meanings[name]["gpu_role"] for name in ("forward", "own_copy")] == ["annotation", "copy"]
    assert devices == [None, None, 2, 3] * 2
    assert sorted(arrow["kind"] for arrow in arrows) == ["flow"] * 2 + ["launch"] * 4
    if kind == "aligned":
        assert facts_in(rankscope, two_gpus, "--align-clocks") == before
        return
    rankscope.text("export", two_gpus, "--as", kind, "-o", tmp_path / "copy")
    assert facts_in(rankscope, tmp_path / "copy") == before


def test_a_launch_in_otf2_keeps_its_tracks_when_others_are_left_out(rankscope, two_gpus, tmp_path):
    rankscope.text("export", two_gpus, "--tracks", "4,7", "--as", "otf2", "-o", tmp_path / "cut")
    assert_valid_otf2(tmp_path / "cut")
    flows = rankscope.json("messages", tmp_path / "cut", "--kind", "flow")
    assert rows(flows, "from_track", "to_process", "to_track") == [(0, 1, 1), (0, 1, None), (0, 1, None)]


def test_sends_without_receives_are_kept(rankscope, tmp_path):
    events = [{"ph": "X", "name": "ncclDevKernel_SendRecv", "cat": "kernel", "ts": ts, "dur": 4,
               "args": {"Collective name": "send", "Dst Rank": 1, "In msg nelems": 8, "dtype": "Byte"}}
              for ts in (0, 10, 20)]
    (tmp_path / "rank0.json").write_text(json.dumps(events))
    assert rankscope.json("matrix", tmp_path / "rank0.json")["bytes"] == 24
    check_exports(tmp_path / "rank0.json", "chrome", tmp_path)


def test_a_message_that_ends_with_a_collective_keeps_its_inner_call(rankscope, tmp_path):
    (tmp_path / "run.trace").write_text(PAJE + """PushState 10 STATE rank-2 PMPI_Barrier
StartLink 10 ARROW 0 PTP rank-2 d
PushState 11 STATE rank-5 PMPI_Barrier
PushState 12 STATE rank-5 progress
EndLink 13 ARROW 0 PTP rank-5 d
PopState 13 STATE rank-5
PopState 13 STATE rank-5
PopState 14 STATE rank-2
""")
    rankscope.text("export", tmp_path / "run.trace", "--as", "otf2", "-o", tmp_path / "cut")
    assert facts_in(rankscope, tmp_path / "cut")[2][-1]["to"]["function"] == "progress"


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


@pytest.mark.parametrize("kind, lost", [("otf2", {"attributes_left_out"}), ("chrome", set()),
                                        ("store", set())])
def test_what_a_format_cannot_hold_is_counted(rankscope, synth, tmp_path, kind, lost):
    source = synth("--format", "chrome", "--ranks", 4, "--steps", 3) / "ranks"
    answer = rankscope.json("export", source, "--as", kind, "-o", tmp_path / "cut")
    assert {warning["kind"] for warning in answer["warnings"]} == lost
