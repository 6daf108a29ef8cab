"""The examples of docs/adding-a-benchmark.md, as they are written there."""

import re
from pathlib import Path

from tests.support import ROOT

PAGE = (ROOT / "docs" / "adding-a-benchmark.md").read_text(encoding="utf-8")
TABLES = re.findall(r"```csv\n(.*?)```", PAGE, re.S)


def save(name):
    """Write the Python example whose first line names this file."""
    [code] = re.findall(rf"```python\n(# {re.escape(name)}\n.*?)```", PAGE, re.S)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(code)
    return code
