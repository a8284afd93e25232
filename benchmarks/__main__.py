"""Print each measured figure beside its target: python benchmarks [NAME ...]"""

import importlib
import os
import sys
from pathlib import Path

# Peers get one thread, as basilar does. Their libraries read these when they load.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def main(chosen: list[str]) -> None:
    from basilar import _core

    names = [path.stem[6:] for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
    if unknown := set(chosen) - set(names):
        sys.exit(f"no benchmark named {', '.join(unknown)}; there are: {', '.join(names)}")
    pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    print(
        f"basilar {_core.version()}, {_core.active_simd()}, {_core.available_threads()} CPUs, "
        f"huge pages: {pages.read_text().strip() if pages.exists() else 'unknown'}"
    )
    # Single-stepping and training take longer than all the rest, so they have to be asked for.
    for name in chosen or [name for name in names if name not in ("limits", "digits")]:
        print(f"\n{name}")
        for row in importlib.import_module(f"bench_{name}").run():
            goal = ""
            if row.target is not None:
                goal = (
                    f"{'≤' if row.at_most else '≥'} {row.target:g} {'met' if row.met else 'MISSED'}"
                )
            figure = f"{row.value:,.0f}" if row.value >= 1000 else f"{row.value:.3g}"
            print(f"  {row.work:<72}{figure:>8} {row.unit:<8}{goal:<14}{row.detail}", flush=True)


main(sys.argv[1:])
