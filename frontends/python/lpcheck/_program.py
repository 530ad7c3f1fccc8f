import os
from typing import Any

from . import _core
from ._result import Result
from ._text import Path, preformatted


class Program:
    """Each neuron's rules over the state, and the responses that infer them. `str` gives its `.lp` text."""

    def __init__(self, native: _core.Program, extraction: Result | None = None) -> None:
        self._native = native
        #: What `extract` found, if the program came from there.
        self.extraction = extraction

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def states(self) -> list[str]:
        return self._native.states()

    @property
    def neurons(self) -> list[str]:
        return self._native.neurons()

    @property
    def rules(self) -> dict[str, dict[str, str]]:
        """Formulas by neuron and label."""
        return {name: dict(self._native.rules(n)) for n, name in enumerate(self.neurons)}

    def save(self, path: Path) -> None:
        """Writes `.lp` or `.lpb` by the path's ending, whole or not at all."""
        self._native.save(os.fsencode(path))

    def __str__(self) -> str:
        return self._native.text()

    def __repr__(self) -> str:
        return repr(self.extraction) if self.extraction is not None else str(self).rstrip()

    def _repr_html_(self) -> str:
        return preformatted(repr(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __getstate__(self) -> dict[str, Any]:
        return {"text": str(self), "name": self.name, "extraction": self.extraction}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._native = _core.Program.parse(state["text"], state["name"])
        self.extraction = state["extraction"]


def load(path: Path) -> Program:
    """Reads a `.lp` or `.lpb` file."""
    return Program(_core.Program.load(os.fsencode(path)))


def parse(text: str, name: str = "program") -> Program:
    """Reads the `.lp` language. `name` stands for the text in messages."""
    return Program(_core.Program.parse(text, name))


def save(program: Program, path: Path) -> None:
    program.save(path)
