"""Writes a simulated run as tracers do. A writer returns what to open. `offsets` are the clocks' errors."""

import ctypes
import ctypes.util
from ctypes import byref, c_int, c_uint32, c_uint64, c_void_p

PAJE_EVENTS = {
    "DefineContainerType": "Name Type", "DefineStateType": "Name Type",
    "DefineLinkType": "Name Type StartContainerType EndContainerType",
    "CreateContainer": "Time Type Container Name", "PushState": "Time Type Container Value",
    "PopState": "Time Type Container", "StartLink": "Time Type Container Value StartContainer Key Size",
    "EndLink": "Time Type Container Value EndContainer Key"}


def write_paje(run, folder, offsets):
    """As a tracer of MPI alone: no function of the program, no thread, and no communicator."""
    lines = [f"%EventDef Paje{name} {name}\n" + "".join(f"% {one} string\n" for one in fields.split())
             + "%EndEventDef" for name, fields in PAJE_EVENTS.items()]
    lines += ["DefineContainerType MPI 0", "DefineStateType STATE MPI", "DefineLinkType MPI_LINK 0 MPI MPI"]
    lines += [f"CreateContainer 0 MPI 0 rank-{rank}" for rank in range(run.size)]
    for rank in range(run.size):
        for time, what, *details in run.events[rank, 0]:
            stamp = f"{(time + offsets[rank]) / 1e9:.9f}"
            if what == "enter" and details[0].startswith("MPI_"):
                lines.append(f"PushState {stamp} STATE rank-{rank} {details[0]}")
            elif what == "leave" and details[0].startswith("MPI_"):
                lines.append(f"PopState {stamp} STATE rank-{rank}")
            elif what in ("send", "isend", "receive", "ireceive"):
                message = details[0]
                link = f"{stamp} MPI_LINK 0 PTP rank-{rank} {message.sender}_{message.receiver}_0_"
                lines.append(f"StartLink {link}{message.serial} {message.size}" if what.endswith("send")
                             else f"EndLink {link}{message.serial}")
    (folder / "run.trace").write_text("\n".join(lines) + "\n")
    return folder / "run.trace"


NONE = c_uint32(0xFFFFFFFF)
MPI_PARADIGM = 4
OPERATIONS = {"MPI_Barrier": 0, "MPI_Bcast": 1, "MPI_Gather": 2, "MPI_Alltoall": 8, "MPI_Allreduce": 11,
              "MPI_Reduce": 12}
BEFORE_FLUSH = ctypes.CFUNCTYPE(ctypes.c_uint8)(lambda: 1)
FLUSH_CALLBACKS = (c_void_p * 2)(ctypes.cast(BEFORE_FLUSH, c_void_p), None)


class Otf2Library:
    """`library.EvtWriter_Enter(...)` calls `OTF2_EvtWriter_Enter`, and checks its status."""

    def __init__(self):
        self.functions = ctypes.CDLL(ctypes.util.find_library("open-trace-format2")
                                     or ctypes.util.find_library("otf2"))

    def __getattr__(self, name):
        function = self.functions["OTF2_" + name]
        gives_handle = name == "Archive_Open" or name.startswith("Archive_Get")
        function.restype = c_void_p if gives_handle else c_int

        def call(*arguments):
            result = function(*(c_uint64(one) if isinstance(one, int) else one for one in arguments))
            assert bool(result) == gives_handle, name
            return c_void_p(result)

        setattr(self, name, call)
        return call


class Numbering(dict):
    def __missing__(self, key):
        return self.setdefault(key, len(self))


def write_otf2_events(library, writer, events, offset, regions, groups):
    for time, what, *details in events:
        head = writer, None, time + offset
        if what in ("enter", "leave"):
            getattr(library, "EvtWriter_" + what.title())(*head, regions[details[0]])
        elif what == "arrive":
            library.EvtWriter_MpiCollectiveBegin(*head)
        elif what == "release":
            name, group, root, size = details
            library.EvtWriter_MpiCollectiveEnd(*head, OPERATIONS[name], groups[group],
                                               NONE if root is None else group.index(root), size, size)
        else:
            message = details[0]
            request = id(message) + (what in ("isend", "isent"))
            sent, received = (message.receiver, 0, 0, message.size), (message.sender, 0, 0, message.size)
            name, *fields = {"send": ("Send", *sent), "isend": ("Isend", *sent, request),
                             "isent": ("IsendComplete", request), "post": ("IrecvRequest", request),
                             "receive": ("Recv", *received), "ireceive": ("Irecv", *received, request)}[what]
            getattr(library, "EvtWriter_Mpi" + name)(*head, *fields)


def write_otf2(run, folder, offsets):
    """As Score-P, with the program's functions."""
    library = Otf2Library()
    chunk = 256 << 10
    archive = library.Archive_Open(bytes(folder), b"traces", 0, chunk, chunk, 1, 1)
    library.Archive_SetFlushCallbacks(archive, byref(FLUSH_CALLBACKS), None)
    library.Archive_SetSerialCollectiveCallbacks(archive)
    library.Archive_OpenEvtFiles(archive)
    regions, groups, strings = Numbering(), Numbering({tuple(range(run.size)): 0}), Numbering()
    for (rank, thread), events in run.events.items():
        writer = library.Archive_GetEvtWriter(archive, thread << 32 | rank)
        write_otf2_events(library, writer, events, offsets[rank], regions, groups)
        library.Archive_CloseEvtWriter(archive, writer)
    library.Archive_CloseEvtFiles(archive)

    writer = library.Archive_GetGlobalDefWriter(archive)

    def define(what, *fields):
        getattr(library, "GlobalDefWriter_Write" + what)(writer, *fields)

    def text(words):
        if words not in strings:
            define("String", strings[words], words.encode())
        return strings[words]

    def define_group(number, kind, members):
        define("Group", number, text(""), kind, MPI_PARADIGM, 0, len(members),
               (c_uint64 * len(members))(*members))

    define("ClockProperties", 10**9, 0, run.end + max(offsets), 0)
    define("SystemTreeNode", 0, text("host"), text("node"), NONE)
    for rank in range(run.size):
        define("LocationGroup", rank, text(f"MPI Rank {rank}"), 1, 0, NONE)
    for (rank, thread), events in run.events.items():
        name = f"OMP thread {thread}" if thread else "Master thread"
        define("Location", thread << 32 | rank, text(name), 1, len(events), rank)
    for name, number in regions.items():
        paradigm = MPI_PARADIGM if name.startswith("MPI_") else 1
        define("Region", number, text(name), text(name), text(""), 1, paradigm, 0, text(""), 0, 0)
    define_group(0, 4, range(run.size))
    for members, number in groups.items():
        define_group(number + 1, 5, members)
    for number in groups.values():
        define("Comm", number, text("" if number else "MPI_COMM_WORLD"), number + 1, NONE, 0)
    library.Archive_Close(archive)
    return folder / "traces.otf2"
