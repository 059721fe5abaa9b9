"""Drives tests/cpp/support/lustre_stand_in.cpp, and builds the records of Lustre's lustre_user.h. No Lustre runs."""

import os
import struct

from tests.command.support import preloading

V1, V3, COMPOSITE, FOREIGN = 0x0BD10BD0, 0x0BD30BD0, 0x0BD60BD0, 0x0BD70BD0
RAID0, ON_MDT, OVERSTRIPED = 0x1, 0x100, 0x201
INSTANTIATED, EXTENSION = 0x10, 0x40
ALL, EOF = 0xFFFF, 2**64 - 1


def plain(count, size, pool=None, pattern=RAID0, objects=0):
    """A lov_user_md_v1, or with a pool a lov_user_md_v3, followed by its lov_user_ost_data_v1."""
    head = struct.pack("=II16xIHH", V1 if pool is None else V3, pattern, size, count, 0xFFFF)
    return head + (b"" if pool is None else struct.pack("16s", pool.encode())) + bytes(24 * objects)


def composite(*components):
    """A lov_comp_md_v1 of (mirror, flags, begin, end, plain layout). Requests and folders have mirror None: no ids."""
    offset, entries = 32 + 48 * len(components), b""
    for number, (mirror, flags, begin, end, layout) in enumerate(components, 1):
        name = 0 if mirror is None else mirror << 16 | number
        entries += struct.pack("=IIQQII16x", name, flags, begin, end, offset, len(layout))
        offset += len(layout)
    further_mirrors = sum(component[2] == 0 for component in components) - 1
    head = struct.pack("=IIIHHH14x", COMPOSITE, offset, 0, 0, len(components), further_mirrors)
    return head + entries + b"".join(component[-1] for component in components)


class StandIn:
    """A folder in which `mount` passes for Lustre. Its other files carry the calls and their answers."""

    def __init__(self, folder, options="flock"):
        self.folder = folder.resolve()
        self.mount = self.folder / "mount"
        self.mount.mkdir(parents=True)
        escaped = str(self.mount).replace(" ", r"\040")
        listed = f"rw,{options},checksum,noencrypt,lazystatfs,lruresize,nolock,nosync_on_close"  # As Lustre 2.17 does.
        (self.folder / "mounts").write_text(f"0@lo:/test {escaped} lustre {listed} 0 0\n")
        self.variables = preloading("libsheaf-lustre-stand-in.so") | {"SHEAF_LUSTRE_STAND_IN": self.folder}

    def serves(self, targets, **pools):
        """From now on, files keep the layouts that they are given, as far as Lustre would with so many targets."""
        (self.folder / "targets").write_text(str(targets))
        (self.folder / "pools").mkdir()
        for name, count in pools.items():
            (self.folder / "pools" / name).write_text("".join(f"test-OST{n:04x}_UUID\n" for n in range(count)))
        return self

    def set_default(self, layout, folder="."):
        os.setxattr(self.mount / folder, "user.lustre.lov", layout)

    def take_group_lock(self):
        """As `lfs migrate` does. Reads through a descriptor with O_NONBLOCK then fail, and others succeed after it."""
        (self.folder / "group-lock").touch()

    def reports(self, layout):
        """Of every file, whatever was asked."""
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
