"""Passes a log's columns to lpcheck, which runs this text with `python -c`.

The argument is the text of one format's reader. That has a class `Log` with `blocks()` and the lists that `DESCRIPTION`
and `FINDINGS` name, of which it may lack some. It raises ValueError for bad input.

The libraries take longer to import than most logs to read, so one process answers request after request. A request is
a line with its length, and then words with a NUL between them: the log's path, the options as JSON, and either
`describe` or `read` and the positions of the columns.

Each message is a letter and then arrays in NumPy's format: `D` with the description; `B` with a block of rows of each
column; `M` with a missing module; `E` with an error; `Z` at the end, with what the rows showed.

With simulate.py in place of a reader, a second argument names its environment.
"""

import sys

# Before Python 3.11 nothing else keeps a file in the working folder from standing in for a library.
sys.path[:] = [folder for folder in sys.path if folder]

import json  # noqa: E402
import os  # noqa: E402
import signal  # noqa: E402
from collections.abc import Iterator  # noqa: E402
from typing import Any, BinaryIO  # noqa: E402

#: An assumption is its kind, a colon and its message. The traits are `holds values` and `last observations`.
DESCRIPTION = ("columns", "notes", "files", "left_out", "assumptions", "traits", "repeated_columns")
FINDINGS = ("late_columns", "late_assumptions")


class WithoutPandas:
    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def send_header(out: BinaryIO, kind: str, length: int) -> None:
    header = repr({"descr": kind, "fortran_order": False, "shape": (length,)}).encode()
    out.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header)


def send_texts(out: BinaryIO, letter: bytes, *lists: list[str]) -> None:
    """Without NumPy, since the message may be that it is missing."""
    out.write(letter)
    for texts in lists:
        encoded = [text.encode("utf-8", "surrogateescape") for text in texts]
        width = max([1, *map(len, encoded)])
        send_header(out, f"|S{width}", len(texts))
        out.writelines(text.ljust(width, b"\0") for text in encoded)


def requests_to(out: BinaryIO) -> Iterator[list[str]]:
    with os.fdopen(os.dup(out.fileno()), "rb") as requests:
        while length := requests.readline():
            yield [os.fsdecode(word) for word in requests.read(int(length)).split(b"\0")]
            out.flush()


def serve_logs(out: BinaryIO, open_log: Any) -> None:
    import numpy as np

    #: The last log that was described, until it is read.
    unread: dict[tuple[str, str], Any] = {}
    for path, options, task, *positions in requests_to(out):
        log = unread.get((path, options)) or open_log(path, json.loads(options))
        unread = {(path, options): log} if task == "describe" else {}
        if task == "describe":
            send_texts(out, b"D", *(getattr(log, name, []) for name in DESCRIPTION))
            continue
        for block in log.blocks([int(position) for position in positions]):
            out.write(b"B")
            for column in block:
                send_header(out, column.dtype.str, len(column))
                out.write(np.ascontiguousarray(column).view(np.uint8).data)
        send_texts(out, b"Z", *(sorted(getattr(log, name, [])) for name in FINDINGS))


def serve(out: BinaryIO, script: str, environment: str | None = None) -> None:
    if environment is None:
        # No reader needs NumPy's threads, which spin at first, or pandas, which pyarrow imports wherever it can.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        sys.meta_path.insert(0, WithoutPandas())
    names: dict[str, Any] = {"__name__": "reader"}
    exec(script, names)
    if environment is not None:
        names["simulate"](out, environment, send_texts)
        return
    serve_logs(out, names["Log"])
    # lpcheck waits for the end, and a reader has nothing to save.
    os._exit(0)


def main() -> None:
    # lpcheck reports an interruption itself, and closes the connection once it has read enough.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with os.fdopen(os.dup(1), "wb", buffering=1 << 18) as out:
        os.dup2(2, 1)
        try:
            serve(out, *sys.argv[1:])
        except ImportError as error:
            send_texts(out, b"M", [str(error)])
        except ValueError as error:
            send_texts(out, b"E", [str(error)])
        except Exception as error:
            send_texts(out, b"E", [f"it is damaged, or cannot be read ({type(error).__name__}: {error})"])


main()
