"""Predicts a workload on a device with libwavecast, through ctypes.

python3 predict.py gemm mi210 dtype=f16 m=4096 n=4096 k=4096
"""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, byref, c_char, c_char_p, c_int, c_size_t, c_void_p

WC_ERR_INPUT = 1
WC_WARNING = 1
MessageHandler = CFUNCTYPE(None, c_void_p, c_int, c_char_p)


class Error(Structure):
    """wc_error of <wavecast/status.h>."""

    _fields_ = [("status", c_int), ("message", c_char * 1024)]


class WavecastError(Exception):
    """A call that failed, with its wc_status."""

    def __init__(self, error: Error) -> None:
        super().__init__(error.message.decode(errors="replace"))
        self.status: int = error.status


def load_library() -> CDLL:
    """Loads the library and declares its functions: ctypes would cut a returned pointer to an int."""
    library = CDLL("libwavecast.so.0")
    handle, out, error = c_void_p, POINTER(c_void_p), POINTER(Error)
    for name, result, arguments in (
        ("wc_options_new", handle, ()),
        ("wc_options_free", None, (handle,)),
        ("wc_options_on_message", None, (handle, MessageHandler, c_void_p)),
        ("wc_options_add", c_int, (handle, c_char_p, c_char_p, error)),
        ("wc_options_add_field", c_int, (handle, c_char_p, c_char_p, error)),
        ("wc_workload_read", c_int, (c_char_p, handle, out, error)),
        ("wc_predict", c_int, (handle, handle, handle, error)),
        ("wc_table_summary", handle, (handle,)),
        ("wc_table_column_count", c_size_t, (handle,)),
        ("wc_table_column_name", c_char_p, (handle, c_size_t)),
        ("wc_table_get", c_char_p, (handle, c_size_t, c_char_p)),
        ("wc_table_free", None, (handle,)),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def show_message(_user: int, level: int, message: bytes) -> None:
    """Prints a note or a warning."""
    print("warning:" if level == WC_WARNING else "note:", message.decode(errors="replace"), file=sys.stderr)


def predict(library: CDLL, workload: str, device: str, fields: dict[str, str]) -> dict[str, str]:
    """Returns the totals of a kind of problem or a file: predicted_us, low_us, high_us and more."""
    error = Error()

    def check(status: int) -> None:
        if status:
            raise WavecastError(error)

    with ExitStack() as cleanup:
        options = library.wc_options_new()
        if not options:
            raise MemoryError
        cleanup.callback(library.wc_options_free, options)
        handler = MessageHandler(show_message)  # must live as long as the options
        library.wc_options_on_message(options, handler, None)
        check(library.wc_options_add(options, b"device", os.fsencode(device), error))
        for key, value in fields.items():
            check(library.wc_options_add_field(options, os.fsencode(key), os.fsencode(value), error))

        rows = c_void_p()
        check(library.wc_workload_read(os.fsencode(workload), options, byref(rows), error))
        cleanup.callback(library.wc_table_free, rows)
        check(library.wc_predict(None, rows, options, error))

        total = library.wc_table_summary(rows)
        names = [library.wc_table_column_name(total, i) for i in range(library.wc_table_column_count(total))]
        return {name.decode(): library.wc_table_get(total, 0, name).decode() for name in names}


def main(words: list[str]) -> int:
    """Returns the exit status: 2 for bad input, 1 for any other failure."""
    if len(words) < 2:
        print("usage: predict.py KIND|FILE DEVICE [key=value ...]", file=sys.stderr)
        return 2
    fields = {key: value for key, _, value in (word.partition("=") for word in words[2:])}
    try:
        total = predict(load_library(), words[0], words[1], fields)
    except OSError as failure:
        print(f"predict.py: {failure}; add the library's folder to LD_LIBRARY_PATH", file=sys.stderr)
        return 1
    except WavecastError as failure:
        print(f"predict.py: {failure}", file=sys.stderr)
        return 2 if failure.status == WC_ERR_INPUT else 1
    time_us, low_us, high_us = (float(total[name]) for name in ("predicted_us", "low_us", "high_us"))
    print(
        f"{time_us:.1f} us (90% interval {low_us:.1f} to {high_us:.1f}), "
        f"bottleneck {total['bottleneck']}, evidence {total['evidence']}"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
