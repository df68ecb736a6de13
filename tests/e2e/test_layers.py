"""scripts/check-layers finds an include that the layout table forbids."""
import subprocess
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-layers"
TABLE = """## Layout
| `common/` | below | |
| `server/model/` | between | `common/` |
| `server/store/` | above | `server/model/` |
"""


def check(root, files):
    for name, text in {"docs/architecture.md": TABLE, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([SCRIPT, root], capture_output=True, text=True)


def test_a_folder_may_use_what_its_row_may_use(tmp_path):
    assert check(tmp_path, {"server/store/a.cpp": '#include "common/b.h"\n'}).returncode == 0


def test_an_include_from_above_and_an_unlisted_folder_are_named(tmp_path):
    result = check(tmp_path, {"server/model/a.cpp": '#include "server/store/b.h"\n', "server/new/c.h": ""})
    assert result.returncode == 1
    assert "server/model/a.cpp includes server/store/b.h" in result.stderr
    assert "server/new/c.h lies in no folder" in result.stderr
