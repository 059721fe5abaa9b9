"""The functions of src/sheaf/bindings and their structures, as ctypes calls them. A test compares the two."""

from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_int, c_uint64, c_void_p
from typing import Any


class FieldEntry(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_char_p),
        ("type", c_char_p),
        ("members", c_uint64),
        ("size", c_uint64),
        ("description", c_char_p),
        ("precision", c_char_p),
        ("bits", c_uint64),
        ("low", c_double),
        ("high", c_double),
    )


class ArrayEntry(Structure):
    _fields_ = (
        ("field", c_char_p),
        ("type", c_char_p),
        ("data", c_void_p),
        ("size", c_uint64),
        ("holds_offsets", c_bool),
    )


class Traffic(Structure):
    _fields_ = (
        ("origin_requests", c_uint64),
        ("origin_bytes", c_uint64),
        ("cache_requests", c_uint64),
        ("cache_bytes", c_uint64),
    )


_HANDLE, _NEW_HANDLE = c_void_p, POINTER(c_void_p)
_TEXTS = (POINTER(c_char_p), c_int)
_ANSWER = POINTER(c_char_p)

# Each returns null, or the text of its error.
RESULT = c_char_p
ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "sheaf_enable_routes": (),
    "sheaf_route": (c_char_p, *_TEXTS, _ANSWER),
    "sheaf_route_all": (*_TEXTS, *_TEXTS, _ANSWER),
    "sheaf_keep_reading_after_fork": (c_void_p,),
    "sheaf_routed_traffic": (POINTER(Traffic),),
    "sheaf_match_inputs": (c_char_p, *_TEXTS, _ANSWER),
    "sheaf_encode_read_options": (*_TEXTS, _ANSWER),
    "sheaf_open_bytes": (c_char_p, c_char_p, c_char_p, _NEW_HANDLE, POINTER(c_uint64), _ANSWER),
    "sheaf_read_bytes": (_HANDLE, POINTER(c_uint64), POINTER(c_uint64), c_uint64, c_void_p),
    "sheaf_defer_interpreter": (),
    "sheaf_release": (_HANDLE,),
    "sheaf_create": (c_char_p, POINTER(c_int), c_char_p, *_TEXTS, _NEW_HANDLE),
    "sheaf_add_dataset": (_HANDLE, c_char_p, c_char_p, POINTER(FieldEntry), c_int, _NEW_HANDLE),
    "sheaf_add_object": (_HANDLE, c_char_p, c_void_p, c_char_p, c_bool),
    "sheaf_add_streamed": (_HANDLE, c_char_p, c_char_p, c_char_p, c_uint64, c_bool),
    "sheaf_create_writer": (_HANDLE, _NEW_HANDLE),
    "sheaf_set_order_key": (_HANDLE, c_uint64, c_uint64),
    "sheaf_fill_batch": (_HANDLE, c_uint64, POINTER(ArrayEntry), c_int),
    "sheaf_with_fields": (_HANDLE, POINTER(FieldEntry), c_int, _NEW_HANDLE),
    "sheaf_create_attribute_writer": (_HANDLE, c_char_p, POINTER(FieldEntry), c_int, _NEW_HANDLE),
    "sheaf_fill_attributes": (_HANDLE, _HANDLE, c_uint64, POINTER(ArrayEntry), c_int),
    "sheaf_close_writer": (_HANDLE,),
    "sheaf_flush": (_HANDLE,),
    "sheaf_bytes_written": (_HANDLE, POINTER(c_uint64)),
    "sheaf_takes_late_fields": (_HANDLE, POINTER(c_bool)),
    "sheaf_commit": (_HANDLE, _ANSWER),
    "sheaf_shared_create": (c_char_p, c_bool, c_char_p, c_char_p, *_TEXTS, _ANSWER),
    "sheaf_shared_open": (c_char_p, c_char_p, c_char_p, *_TEXTS, _NEW_HANDLE),
    "sheaf_shared_task": (_HANDLE, c_char_p, _NEW_HANDLE),
    "sheaf_shared_done": (_HANDLE, _ANSWER),
    "sheaf_shared_commit": (_HANDLE, *_TEXTS, c_bool, _ANSWER),
    "sheaf_book_snapshot": (_HANDLE, c_char_p, *_TEXTS, c_int, c_bool, c_void_p, c_void_p),
    "sheaf_abort": (_HANDLE, c_char_p, _ANSWER),
}
