"""One side of one feature, in a process of its own, so that its imports and compilations count."""

import importlib
import json
import pickle
import re
import sys
import time
from pathlib import Path

from ..timing import timed


def main(module, name, size):
    side = importlib.import_module(f"{__package__}.{module}")
    given = (
        side.landscape() if module == "ours" else pickle.loads(Path("plain.pickle").read_bytes())
    )
    function = getattr(side, name.replace("-", "_"))
    first, _ = timed(lambda: function(given, int(size)), 1)
    finished = time.time()
    warm = first if first > 30 else timed(lambda: function(given, int(size)), 1)[0]
    if warm < 0.3:
        warm, _ = timed(lambda: function(given, int(size)))
    megabytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000
    print(json.dumps([finished, min(first, warm), megabytes]))


if __name__ == "__main__":
    main(*sys.argv[1:])
