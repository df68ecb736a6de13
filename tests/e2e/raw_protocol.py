"""The wire protocol spelled out by field number, so that these tests share no code with the programs."""

import socket
import struct

# Request
ID, HELLO, CANCEL, STOP, INFO, SLOTS = 1, 3, 4, 5, 6, 12
# Reply
LAST, COMPRESSED, FAILURE, PROGRESS, WELCOME, INFO_REPLY, FRAME_HEADER, TABLE = 2, 3, 4, 5, 6, 7, 8, 11
# Failure.Code
UNSUPPORTED, DENIED, LIMIT, UNAVAILABLE = 3, 6, 7, 9

PATIENCE = 30
STDIO_MARKER = b"\nRANKSCOPE-STDIO 1\n"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(fields):
    """Serialises {field number: integer, bytes, text or another such dict}."""
    out = b""
    for number, value in fields.items():
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            data = encode(value) if isinstance(value, dict) else value
            data = data.encode() if isinstance(data, str) else data
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def read_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def fields_of(data):
    """Yields (field number, integer or bytes) for a serialised message."""
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, at = read_varint(data, at) if tag & 7 in (0, 2) else ({1: 8, 5: 4}[tag & 7], at)
        if tag & 7:
            assert at + value <= len(data)
            value, at = data[at:at + value], at + value
        yield tag >> 3, value


def decode(data):
    return dict(fields_of(data))


def framed(message):
    data = encode(message) if isinstance(message, dict) else message
    return struct.pack(">I", len(data)) + data


def hello(token):
    return {ID: 1, HELLO: {1: 1, 2: token, 5: 0}}


def failure_of(reply):
    """The code and the sentence."""
    failure = decode(reply[FAILURE])
    return failure.get(1, 0), failure[2].decode()


class Client:
    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer

    @classmethod
    def over(cls, connection):
        """Takes the socket, which closes with the client."""
        with connection:
            return cls(connection.makefile("rb"), connection.makefile("wb"))

    @classmethod
    def connect(cls, port):
        return cls.over(socket.create_connection(("127.0.0.1", port), PATIENCE))

    def write(self, data):
        self.writer.write(data)
        self.writer.flush()

    def send(self, request):
        self.write(framed(request))

    def receive(self):
        """The next reply's fields, or None once the connection has ended."""
        try:
            prefix = self.reader.read(4)
        except ConnectionResetError:
            return None
        return decode(self.reader.read(struct.unpack(">I", prefix)[0])) if prefix else None

    def answer(self, request):
        """The replies to a request, without those about progress."""
        self.send(request)
        replies = [self.receive()]
        while not replies[-1].get(LAST):
            replies.append(self.receive())
        return [reply for reply in replies if PROGRESS not in reply]

    def greet(self, token):
        assert WELCOME in self.answer(hello(token))[0]
        return self

    def slot_count(self):
        """As `info` gives it, once the trace is open."""
        return decode(self.answer({ID: 2, INFO: {}})[0][INFO_REPLY])[11]

    def close(self):
        self.writer.close()
        self.reader.close()


class WebSocketClient(Client):
    """For short messages only."""

    def upgrade(self, path="/ws", **headers):
        """Returns the HTTP status."""
        headers = {"Host": "localhost", "Connection": "Upgrade", "Upgrade": "websocket",
                   "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "==", **headers}
        lines = [f"GET {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        self.write("\r\n".join(lines).encode())
        status = int(self.reader.readline().split()[1])
        while self.reader.readline().strip():
            pass
        return status

    def send(self, request):
        data = encode(request)
        self.write(bytes([0x82, 0x80 | len(data), 0, 0, 0, 0]) + data)

    def receive(self):
        if self.reader.read(1) != b"\x82":
            return None
        length = self.reader.read(1)[0]
        if length == 126:
            [length] = struct.unpack(">H", self.reader.read(2))
        return decode(self.reader.read(length))
