import re

from tests.tables import ROOT


def examples():
    """The blocks of code in the manual, in order."""
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
