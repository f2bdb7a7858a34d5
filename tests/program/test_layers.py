"""The layers of src/ and the paths that docs/architecture.md describes."""

import re

from project import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
LAYERS = re.findall(r"^\| `(\w+)` \|", PAGE.split("## Terms")[0], re.MULTILINE)


def sources_of(layer):
    return {path: path.read_text() for path in (ROOT / "src" / layer).rglob("*.[ch]")}


def test_a_folder_includes_only_from_those_below_it():
    assert sorted(LAYERS) == sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())
    for place, layer in enumerate(LAYERS):
        allowed = (
            {"cli", "starling"} if layer == "cli" else {*LAYERS[place:], "kernels", "starling"}
        )
        for path, text in sources_of(layer).items():
            assert set(re.findall(r'#include "(\w+)/', text)) <= allowed, path


def test_nothing_above_the_backend_calls_cuda():
    for layer in LAYERS[: LAYERS.index("backend")]:
        for path, text in sources_of(layer).items():
            assert not re.search(r"\bcu(da_|[A-Z])\w+\(|backend/cuda/", text), path


def test_every_source_file_that_the_page_names_exists():
    paths = re.findall(r"`(\w+/[\w/]+\.(?:c|h|cu|py|am|md))`", PAGE)
    assert len(paths) > 30
    exists = {
        p: (ROOT / p).exists() or (ROOT / "src" / p).exists() for p in paths if "NAME" not in p
    }
    assert [path for path in exists if not exists[path]] == []
