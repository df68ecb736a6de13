"""Every release answers the recorded exchanges of earlier ones. It may add fields, and nothing else."""

from pathlib import Path

import pytest
from raw_protocol import Client, encode, fields_of

FOLDER = Path(__file__).parent / "exchanges"


def extends(actual, recorded):
    """Whether `actual` is `recorded`, or a message that holds its fields in order."""
    if actual == recorded or isinstance(actual, int) or isinstance(recorded, int):
        return actual == recorded
    try:
        remaining, wanted = iter(list(fields_of(actual))), list(fields_of(recorded))
    except (IndexError, KeyError, AssertionError):
        return False  # Text or packed numbers.
    return all(any(number == n and extends(value, v) for number, value in remaining) for n, v in wanted)


def exchanges_in(path):
    """Pairs of a request and its replies. An indented line goes on from the one before."""
    exchanges = []
    for line in path.read_text().splitlines():
        if line.startswith(">"):
            exchanges.append([b""])
        elif line.startswith("<"):
            exchanges[-1].append(b"")
        if line and not line.startswith("#"):
            exchanges[-1][-1] += bytes.fromhex(line[1:])
    return [(request, replies) for request, *replies in exchanges]


@pytest.mark.parametrize("recording", ["version1.txt"])
def test_recorded_exchanges_are_answered_alike(launch, recording):
    server = launch(FOLDER / "trace.json", env={"RANKSCOPE_TOKEN": "recorded"})
    client = Client.connect(server.contact["port"])
    exchanges = exchanges_in(FOLDER / recording)
    assert exchanges
    for request, recorded in exchanges:
        actual = [encode(dict(sorted(reply.items()))) for reply in client.answer(request)]
        assert len(actual) == len(recorded) and all(map(extends, actual, recorded)), request.hex()


def test_only_additions_pass_for_the_recording():
    recorded = encode({1: 7, 2: {1: "solve", 2: 5}})
    assert extends(encode({1: 7, 2: {1: "solve", 2: 5, 3: 1}, 9: "new"}), recorded)
    for changed in [{1: 7}, {1: 7, 2: {1: "solve", 2: 6}}, {1: 7, 2: {1: "solved", 2: 5}}]:
        assert not extends(encode(changed), recorded)
