import platform
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from basilar import _core
from basilar.sparse import gpu


def info(
    cmake_dir: Annotated[
        bool, typer.Option("--cmake-dir", help="Print only the folder for -Dbasilar_DIR=.")
    ] = False,
    pkg_config_dir: Annotated[
        bool, typer.Option("--pkg-config-dir", help="Print only the folder for PKG_CONFIG_PATH.")
    ] = False,
) -> None:
    """Show the version, and what this machine offers."""
    # Beside the extension, which an editable install keeps apart from the Python files.
    library = Path(_core.__file__).parent / "lib"
    if cmake_dir:
        print(library / "cmake" / "basilar")
    if pkg_config_dir:
        print(library / "pkgconfig")
    if cmake_dir or pkg_config_dir:
        return

    import soundfile

    facts = {
        "basilar": _core.version(),
        "instruction set": f"{_core.active_simd()} (of {', '.join(_core.available_simd())})",
        "threads": _core.available_threads(),
        **gpu.describe(),
        "platform": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "libsndfile": soundfile.__libsndfile_version__,
    }
    for name, value in facts.items():
        print(f"{name:<18}{value}")
