"""Passes a log's columns to lpcheck, which runs this text with `python -c`.

The arguments are the text of one format's reader, the log's path, the options as JSON, and then either `describe` or
`read` and the positions of the columns. A reader has a class `Log` with `blocks()` and the lists that
`DESCRIPTION` and `FINDINGS` name, of which it may lack some. It raises ValueError for bad input.

Each message is a letter and then arrays in NumPy's format: `D` with the description; `B` with a block of rows of each
column; `M` with a missing module; `E` with an error; `Z` at the end, with what the rows showed.

The task `simulate` takes simulate.py in place of a reader, and an environment's name in place of the path.
"""

import sys

# Before Python 3.11 nothing else keeps a file in the working folder from standing in for a library.
sys.path[:] = [folder for folder in sys.path if folder]

import io  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import signal  # noqa: E402
from typing import Any, BinaryIO, cast  # noqa: E402

#: An assumption is its kind, a colon and its message. The traits are `holds values` and `last observations`.
DESCRIPTION = ("columns", "notes", "files", "left_out", "assumptions", "traits", "repeated_columns")
FINDINGS = ("late_columns", "late_assumptions")


def send_texts(out: BinaryIO, letter: bytes, *lists: list[str]) -> None:
    """Without NumPy, since the message may be that it is missing."""
    out.write(letter)
    for texts in lists:
        encoded = [text.encode("utf-8", "surrogateescape") for text in texts]
        width = max([1, *map(len, encoded)])
        header = repr({"descr": f"|S{width}", "fortran_order": False, "shape": (len(texts),)}).encode()
        out.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header)
        out.writelines(text.ljust(width, b"\0") for text in encoded)


def serve(out: BinaryIO, reader: str, path: str, options: str, task: str, *positions: str) -> None:
    import numpy as np

    names: dict[str, Any] = {"__name__": "reader"}
    exec(reader, names)
    if task == "simulate":
        return cast(None, names["simulate"](out, path, send_texts))
    log = names["Log"](path, json.loads(options))
    if task == "describe":
        return send_texts(out, b"D", *(getattr(log, name, []) for name in DESCRIPTION))
    for block in log.blocks([int(position) for position in positions]):
        # NumPy would seek in a real file, which a socket cannot do.
        message = io.BytesIO()
        for column in block:
            np.save(message, np.ascontiguousarray(column), allow_pickle=False)
        out.write(b"B" + message.getvalue())
    send_texts(out, b"Z", *(sorted(getattr(log, name, [])) for name in FINDINGS))


def main() -> None:
    # lpcheck reports an interruption itself, and closes the connection once it has read enough.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with os.fdopen(os.dup(1), "wb") as out:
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
