"""`python -m benchmarks [NAME…]` runs the `measure` of each module in `benchmarks/suites`, and prints its figures."""

import importlib
import pkgutil
import sys

from benchmarks import suites

for name in sys.argv[1:] or [found.name for found in pkgutil.iter_modules(suites.__path__)]:
    print(f"\n{name}\n\n| What | Measured | Target | |\n|---|---|---|---|")
    for figure in importlib.import_module(f"benchmarks.suites.{name}").measure():
        print(figure, flush=True)
