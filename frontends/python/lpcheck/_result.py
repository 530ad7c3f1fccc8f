import html
import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ._core import Error
from ._text import Path, preformatted, write_whole

if TYPE_CHECKING:
    from ._program import Program

Status = Literal["pass", "fail", "undecided"]
_FORMAT_OF_ENDING = {".txt": "text", ".xml": "junit", ".md": "markdown", ".htm": "html"}


@dataclass(frozen=True, repr=False)
class Result:
    """What a command would print. It is true only if it passed, and is indexed as its JSON is."""

    status: Status
    #: By `--format`, and `html` from a report.
    formats: dict[str, str]
    #: One that the command made; from `certify`, the proved box of each `when` line.
    program: "Program | None" = None

    @property
    def passed(self) -> bool:
        return self.status == "pass"

    @property
    def text(self) -> str:
        return self.formats["text"]

    @property
    def json(self) -> str:
        return self.formats["json"]

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.json))

    def save(self, path: Path) -> None:
        """Writes the format that the path's ending names, whole or not at all."""
        ending = os.path.splitext(path)[1].lower()
        wanted = _FORMAT_OF_ENDING.get(ending, ending[1:])
        if wanted not in self.formats:
            raise Error(f"{os.fspath(path)}: this result can be saved as {', '.join(self.formats)}")
        write_whole(path, self.formats[wanted].encode())

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_html_(self) -> str:
        if "html" not in self.formats:
            return preformatted(self.text)
        page = html.escape(self.formats["html"])
        return (
            f'<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0" srcdoc="{page}"></iframe>'
        )
