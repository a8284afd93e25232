"""The figures of three tutorials, from the code on their pages."""

import re
from pathlib import Path

HERE = Path(__file__).parent

for name in ("abr", "midbrain", "itd"):
    page, names = HERE / f"../tutorials/{name}.md", {}
    exec(re.search(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    names["figure"].savefig(HERE / f"{name}.png", dpi=80)
