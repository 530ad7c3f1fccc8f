"""What a release's manual names. Only that is promised to its users, so only that is frozen."""

import re
from pathlib import Path

#: These describe the sources, not the product.
FOR_DEVELOPERS = {"development.md", "verifier.md"}


class Manual:
    def __init__(self, source: Path) -> None:
        pages = [source / "README.md", *(p for p in (source / "docs").glob("*.md") if p.name not in FOR_DEVELOPERS)]
        text = "\n".join(page.read_text("utf-8") for page in pages)
        blocks = re.findall(r"^```.*?^```", text, re.S | re.M)
        spans = re.findall(r"`([^`]+)`", re.sub(r"^```.*?^```", "", text, flags=re.S | re.M))
        self.flags = set(re.findall(r"(?<![\w-])(--[a-z][\w-]*|-o\b)", text))
        #: Commands, choices, and the names of Python.
        self.words = set(re.findall(r"\w[\w-]*", " ".join(spans + blocks)))
        self.members = set(re.findall(r"[\w)]\.(\w+)", " ".join(spans + blocks)))
        #: A key is named by itself, in a path such as `gates[].advice`, or in an object such as `{mean, values}`.
        paths = [span for span in spans if re.fullmatch(r"\w[\w.\[\]-]*|\{[\w, ]+\}", span)]
        self.keys = set(re.findall(r"[a-z][\w-]*", " ".join(paths))) | set(re.findall(r'"(\w+)"[:\]]', text))

    def names_word(self, word: str) -> bool:
        return word in self.flags if word.startswith("-") else word in self.words

    def names_python(self, name: str) -> bool:
        """A name of the package, or `Class.member`. A member counts without its class."""
        _, _, member = name.partition(".")
        return member in self.members if member else name in self.words

    def names_place(self, place: str) -> bool:
        """For a place in an output, as command_lines.py spells it."""
        if place.startswith("file "):
            return "/" not in place or set(place.split("/")[-1].split(".")) <= self.keys
        # A policy's settings share words such as `steps` with named keys, but no page lists them.
        if ".settings." in place:
            return False
        keys = re.findall(r"[^.\[\]]+", place.split(" ")[-1])
        # The manual gives these two endings by a rule.
        return all(re.sub("_(exact|closed)$", "", key) in self.keys for key in keys)

    def names_quality(self, quality: str) -> bool:
        """A type is always kept, and a word of a fixed vocabulary if it is named."""
        return not quality.startswith("=") or quality[1:] in self.keys or quality[1:].isdigit()
