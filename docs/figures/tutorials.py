"""The figure of each tutorial, from the code on its page."""

import re
from pathlib import Path

HERE = Path(__file__).parent

for page in sorted((HERE / "../tutorials").glob("*.md")):
    names = {}
    exec(re.search(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    names["figure"].savefig(HERE / f"{page.stem}.png", dpi=80)
