"""Writes small perf.data files, in layouts that the perf on this machine cannot produce."""
import struct

IP, TID, TIME, READ, CALLCHAIN, ID, CPU, PERIOD = 1, 2, 4, 0x10, 0x20, 0x40, 0x80, 0x100
RAW, BRANCHES = 0x400, 0x800
USUAL = IP | TID | TIME | ID | CPU | PERIOD | CALLCHAIN
FORMAT_ID, FORMAT_GROUP, FORMAT_LOST = 4, 8, 16
CONTEXT_USER = 2**64 - 512
SAMPLE_ID_ALL = 18


def padded(text, multiple=8):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % multiple)


def zstd_frame(data):
    """A valid frame of one block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


class PerfFile:
    """Events are (name, type, config). The nth has the id 100 + n."""

    def __init__(self, events=(("cpu-clock", 1, 0),), order="<", sample_type=USUAL, read_format=0,
                 attr_size=128):
        self.events, self.order, self.sample_type = events, order, sample_type
        self.read_format, self.attr_size = read_format, attr_size
        self.records = []
        self.features = {3: self.string("somehost"), 12: self.event_names()}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def bit_fields(self, *fields):
        """Each is (position, width, value), as a little-endian compiler counts them."""
        return self.pack("Q", sum(value << (at if self.order == "<" else 64 - at - width)
                                  for at, width, value in fields))

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def attr(self, index):
        _, kind, config = self.events[index]
        attr = self.pack("IIQQQQ", kind, self.attr_size, config, 1000, self.sample_type,
                         self.read_format) + self.bit_fields((SAMPLE_ID_ALL, 1, 1), (15, 2, 2))
        return attr.ljust(self.attr_size, b"\0")

    def event_names(self):
        return self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(i) + self.pack("I", 1) + self.string(name) + self.pack("Q", 100 + i)
            for i, (name, _, _) in enumerate(self.events))

    def record(self, kind, body=b"", misc=2):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=2):
        self.records.append(self.record(kind, body, misc))

    def side_band(self, kind, body, pid, time, misc=2):
        self.add(kind, body + self.pack("IIQQII", pid, pid, time, 100, 0, 0), misc)

    def comm(self, pid, name, time=0):
        self.side_band(3, self.pack("II", pid, pid) + padded(name), pid, time)

    def fork(self, pid, parent, time=0, misc=0):
        self.side_band(7, self.pack("IIIIQ", pid, parent, pid, parent, time), pid, time, misc)

    def mmap(self, pid, path, start, size=0x100000, time=0):
        self.side_band(1, self.pack("IIQQQ", pid, pid, start, size, 0) + padded(str(path)), pid,
                       time)

    def sample(self, pid, time, chain, period=1, event=0, values=(), rest=b""):
        body = self.pack("QIIQQIIQ", chain[0], pid, pid, time, 100 + event, 1, 0, period)
        body += self.pack(f"{len(values)}Q", *values)
        body += self.pack(f"{len(chain) + 2}Q", len(chain) + 1, CONTEXT_USER, *chain)
        self.add(9, body + rest)

    def end_round(self):
        self.add(68)

    def build_id(self, path, build_id):
        body = self.pack("i", -1) + build_id.ljust(24, b"\0") + padded(str(path)) + bytes(4)
        self.features[2] = self.features.get(2, b"") + self.record(0, body)

    def compress(self, kind, piece_size):
        stream = zstd_frame(b"".join(self.records))
        self.records = []
        for at in range(0, len(stream), piece_size):
            piece = stream[at:at + piece_size]
            if kind == 83:
                piece = self.pack("Q", len(piece)) + piece + bytes(-len(piece) % 8)
            self.add(kind, piece)

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def as_pipe(self):
        attrs = [self.record(64, self.attr(i) + self.pack("Q", 100 + i))
                 for i in range(len(self.events))]
        features = [self.record(80, self.pack("Q", bit) + data)
                    for bit, data in self.features.items()]
        return b"".join([self.magic(), self.pack("Q", 16), *attrs, *features, *self.records])

    def as_file(self):
        count = len(self.events)
        ids = self.pack(f"{count}Q", *range(100, 100 + count))
        attrs = b"".join(self.attr(i) + self.pack("QQ", 104 + 8 * i, 8) for i in range(count))
        data = b"".join(self.records)
        data_offset = 104 + len(ids) + len(attrs)
        offset, table = data_offset + len(data) + 16 * len(self.features), b""
        for bit in sorted(self.features):
            table += self.pack("QQ", offset, len(self.features[bit]))
            offset += len(self.features[bit])
        header = self.magic() + self.pack(
            "12Q", 104, self.attr_size + 16, 104 + len(ids), len(attrs), data_offset, len(data), 0,
            0, sum(1 << bit for bit in self.features), 0, 0, 0)
        return b"".join([header, ids, attrs, data, table,
                         *(self.features[bit] for bit in sorted(self.features))])
