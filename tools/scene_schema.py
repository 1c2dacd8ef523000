"""Write the JSON Schema of scene files, which editors use for completion and checking.

python -m tools.scene_schema
"""

import json
from pathlib import Path

import msgspec

from rasterpipe.scene.schema import SceneFile

PATH = Path(__file__).resolve().parent.parent / "docs" / "scene.schema.json"


def text() -> str:
    (_,), tables = msgspec.json.schema_components([SceneFile])
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **tables.pop("SceneFile"),
        "title": "rasterpipe scene",
        "$defs": tables,
    }
    return json.dumps(schema, indent=1) + "\n"


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
