"""What the Python module tells ctypes is what src/sheaf/bindings defines."""

import ctypes
import re
from pathlib import Path

import pytest

from sheaf import library, signatures

SOURCES = Path(__file__).parents[2] / "src"
C_TYPES = {
    "bool": ctypes.c_bool,
    "int": ctypes.c_int,
    "MPI_Fint": ctypes.c_int,
    "double": ctypes.c_double,
    "std::uint64_t": ctypes.c_uint64,
    "char*": ctypes.c_char_p,
    "void*": ctypes.c_void_p,
    "Handle*": ctypes.c_void_p,
}
STRUCTURES = {name: kind for name, kind in vars(signatures).items() if hasattr(kind, "_fields_")}


def code_of(*paths):
    return re.sub(r"//.*", "", "\n".join(path.read_text() for path in paths))


def as_ctypes(spelt):
    kind = re.sub(r"\bconst\b|\s", "", spelt)
    return (
        ctypes.POINTER(as_ctypes(kind[:-1]))
        if kind not in C_TYPES and kind[-1] == "*"
        else (C_TYPES | STRUCTURES)[kind]
    )


def declared(text, separator):
    """The names and types of arguments or members."""
    parts = (
        re.fullmatch(r"(.*\W)(\w+)", part.partition("=")[0].strip(), re.S)
        for part in text.split(separator)
        if part.strip()
    )
    return [(part[2], as_ctypes(part[1])) for part in parts]


def test_every_function_has_its_arguments_and_result():
    code = code_of(*(SOURCES / "sheaf/bindings").glob("*.cpp"))
    found = re.findall(r"^(\S.*?) (sheaf_\w+)\(([^)]*)\) \{", code, re.M)
    assert {name for _, name, _ in found} == set(re.findall(r"\bsheaf_\w+", code))
    assert {name: tuple(kind for _, kind in declared(text, ",")) for _, name, text in found} == signatures.ARGUMENTS
    assert {as_ctypes(result) for result, _, _ in found} == {signatures.RESULT}


@pytest.mark.parametrize("name", STRUCTURES)
def test_a_structure_has_its_members_in_order(name):
    (body,) = re.findall(rf"^struct {name} \{{(.*?)^\}};", code_of(*SOURCES.rglob("*.?pp")), re.M | re.S)
    members = [(member.lower(), kind) for member, kind in declared(body, ";")]
    assert members == [(member.replace("_", ""), kind) for member, kind in STRUCTURES[name]._fields_]


def test_a_call_that_does_not_fit_never_reaches_the_library():
    with pytest.raises(ctypes.ArgumentError):
        library.call("sheaf_set_order_key", None, "1", 0)
    with pytest.raises(TypeError, match="takes exactly 1 argument"):
        library.call("sheaf_release", None, None)
