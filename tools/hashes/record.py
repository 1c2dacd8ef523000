"""The committed hashes. Their edition goes up whenever one changes, and the changelog names it."""

import json
from collections.abc import Mapping
from pathlib import Path

import msgspec

FILE = Path(__file__).with_name("hashes.json")
ADVICE = """\
If the default set-up differs and the change is meant, run `python -m tools.hashes --update` and say
in CHANGELOG.md which pictures change. If only another set-up differs, that is a bug."""


class Record(msgspec.Struct):
    edition: int
    hashes: dict[str, str]

    @property
    def mention(self) -> str:
        """Return the words with which the changelog's entry begins."""
        return f"Pictures, edition {self.edition}:"

    def differing(self, found: Mapping[str, str]) -> list[str]:
        return [name for name, digest in found.items() if self.hashes.get(name) != digest]

    def updated(self, found: Mapping[str, str], names: list[str]) -> "Record":
        """Take in what was found, and drop the pictures that are no longer among `names`."""
        changed = any(name in self.hashes for name in self.differing(found))
        merged = {**self.hashes, **found}
        return Record(self.edition + changed, {n: merged[n] for n in names if n in merged})

    def write(self) -> None:
        FILE.write_text(json.dumps(msgspec.to_builtins(self), indent=1) + "\n")


def read() -> Record:
    return msgspec.json.decode(FILE.read_bytes(), type=Record)
