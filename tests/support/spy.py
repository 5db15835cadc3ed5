"""Run one stage, and print the parameters, inputs and source files that it really used."""

import json
import sys
from pathlib import Path

from kneeoa.runtime.stage import Stage, run_stage

used = {"value": [], "input": []}


def record(name):
    method = getattr(Stage, name)

    def recording(stage, key):
        used[name].append(key)
        return method(stage, key)

    setattr(Stage, name, recording)


for method_name in used:
    record(method_name)
run_stage(sys.argv[1])
files = [module.__file__ for name, module in sys.modules.items() if name.startswith("kneeoa")]
used["code"] = [Path(file).resolve().relative_to(Path.cwd()).as_posix() for file in files]
Path("used.json").write_text(json.dumps(used))
