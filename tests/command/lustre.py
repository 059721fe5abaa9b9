"""Drives tests/cpp/support/lustre_stand_in.cpp, and builds the records of Lustre's lustre_user.h. No Lustre runs."""

import struct

from tests.command.support import preloading

V1, V3, COMPOSITE, FOREIGN = 0x0BD10BD0, 0x0BD30BD0, 0x0BD60BD0, 0x0BD70BD0
RAID0, ON_MDT = 0x1, 0x100
INSTANTIATED, EXTENSION = 0x10, 0x40
ALL, EOF = 0xFFFF, 2**64 - 1


def plain(count, size, pool=None, pattern=RAID0, objects=0):
    """A lov_user_md_v1, or with a pool a lov_user_md_v3, followed by its lov_user_ost_data_v1."""
    head = struct.pack("=II16xIHH", V1 if pool is None else V3, pattern, size, count, 0xFFFF)
    return head + (b"" if pool is None else struct.pack("16s", pool.encode())) + bytes(24 * objects)


def composite(*components):
    """A lov_comp_md_v1 of (mirror, flags, begin, end, plain layout)."""
    offset, entries = 32 + 48 * len(components), b""
    for number, (mirror, flags, begin, end, layout) in enumerate(components, 1):
        entries += struct.pack("=IIQQII16x", mirror << 16 | number, flags, begin, end, offset, len(layout))
        offset += len(layout)
    head = struct.pack("=IIIHH16x", COMPOSITE, offset, 1, 0, len(components))
    return head + entries + b"".join(component[-1] for component in components)


class StandIn:
    """A folder in which `mount` passes for Lustre. Its other files carry the calls and their answers."""

    def __init__(self, folder, options="flock"):
        self.folder = folder.resolve()
        self.mount = self.folder / "mount"
        self.mount.mkdir(parents=True)
        escaped = str(self.mount).replace(" ", r"\040")
        (self.folder / "mounts").write_text(f"0@lo:/test {escaped} lustre rw,checksum,{options},lazystatfs 0 0\n")
        self.variables = preloading("libsheaf-lustre-stand-in.so") | {"SHEAF_LUSTRE_STAND_IN": self.folder}

    def reports(self, layout):
        (self.folder / "lustre.lov").write_bytes(layout)

    def refuses(self, code):
        (self.folder / "errno").write_text(str(code))

    def creation_flags(self):
        return int((self.folder / "flags").read_text())

    def request(self):
        """The last ioctl: its number, the file's size at the time, and its argument. None if there was none."""
        if not (self.folder / "call").exists():
            return None
        return *map(int, (self.folder / "call").read_text().split()), (self.folder / "argument").read_bytes()
