"""Running one stage of dvc.yaml with only the parameters and files that it declares."""

import re
import shutil
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import kneeoa
from kneeoa.runtime import local
from kneeoa.runtime.curves import write_curves
from kneeoa.runtime.errors import InputError, NotRun
from kneeoa.runtime.files import hash_path, hash_value, read_json, write_json
from kneeoa.runtime.params import Base, Model, lookup, read_yaml, validate
from kneeoa.runtime.progress import console

STATUS_FILE = "status.json"
SIDECAR_SUFFIX = ".provenance.json"
PROVENANCE_FORMAT = 1
NUMERICAL_PACKAGES = (
    "imbalanced-learn", "lifelines", "lightning", "monai", "numba", "numpy", "pandas", "pillow",
    "pydicom", "scikit-image", "scikit-learn", "scipy", "SimpleITK", "statsmodels", "timm", "torch",
)  # fmt: skip
CURVES = Path("reports/curves")


def package_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in NUMERICAL_PACKAGES}


@dataclass
class Stage:
    """What a stage's `run(stage)` is handed."""

    name: str
    module: str
    declared_params: dict[str, Any]
    deps: list[Path]
    outs: list[Path]
    # Role (primary, external, target) to name, hash and `simulated`; inherited from inputs.
    snapshots: dict[str, dict[str, Any]] = field(default_factory=dict)

    def value(self, key: str) -> Any:
        if key not in self.declared_params:
            raise InputError(f"Stage {self.name} reads `{key}`. Add it to its params in dvc.yaml.")
        return self.declared_params[key]

    def params(self, key: str, model: type[Model]) -> Model:
        return validate(model, self.value(key), f"`{key}` in params.yaml")

    def is_on(self, key: str) -> bool:
        if not isinstance(value := self.value(key), bool):
            raise InputError(f"Expected true or false for `{key}` in params.yaml; found {value!r}.")
        return value

    @property
    def seed(self) -> int:
        return self.params("base", Base).seed

    def input(self, path: str) -> Path:
        """A declared dependency. If its stage was not run, neither is this one."""
        found = self._declared(path, self.deps, "deps")
        if (found / STATUS_FILE).exists():
            status = read_json(found / STATUS_FILE)
            self.snapshots |= status["snapshots"]
            if status["status"] == "not run":
                raise NotRun(status["reason"])
        return found

    def output(self, path: str) -> Path:
        return self._declared(path, self.outs, "outs")

    def _declared(self, path: str, declared: list[Path], section: str) -> Path:
        if Path(path) not in declared:
            raise InputError(f"Stage {self.name} uses {path}. Add it to its {section} in dvc.yaml.")
        return Path(path)

    @property
    def is_simulated(self) -> bool:
        return any(snapshot["simulated"] for snapshot in self.snapshots.values())

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Everything that decides this stage's result."""
        hashes = {path.as_posix(): hash_path(path) for path in self.deps}
        code = {path: digest for path, digest in hashes.items() if path.startswith("src/")}
        return {
            "stage": self.name,
            "params": self.declared_params,
            "inputs": {path: digest for path, digest in hashes.items() if path not in code},
            "code": hash_value(code),
            "packages": package_versions(),
        }

    def checkpoints(self) -> Path:
        """Where a killed run left its work. Other parameters, data or code get another folder."""
        return local.scratch("checkpoints", self.name, hash_value(self.identity)[:20])


def load_stage(name: str) -> Stage:
    if not Path("dvc.yaml").exists():
        raise InputError("Expected dvc.yaml in this folder. Run from the repository's root.")
    stages = read_yaml(Path("dvc.yaml"))["stages"]
    if name not in stages:
        raise InputError(f"Expected one of the stages {', '.join(stages)}; found `{name}`.")
    spec, params = stages[name], read_yaml(Path("params.yaml"))

    def paths(*sections: str) -> list[Path]:
        entries = [entry for section in sections for entry in spec.get(section, [])]
        names = [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]
        return [Path(re.sub(r"\$\{(.+?)}", lambda m: str(lookup(params, m[1])), n)) for n in names]

    declared = {key: lookup(params, key) for key in spec.get("params", [])}
    return Stage(name, spec["meta"]["module"], declared, paths("deps"), paths("outs", "metrics"))


def run_stage(name: str) -> None:
    """Run a stage, then write its status into each output folder and its provenance beside them.

    Provenance lies outside the folders that later stages depend on, so an edit that changes the
    code but not the result retrains nothing.
    """
    stage = load_stage(name)
    if Path(kneeoa.__file__).resolve().parents[1] != Path("src").resolve():
        raise InputError(
            "Expected to run this repository's src/, and found kneeoa imported from elsewhere, so "
            f"results would record the wrong code. Run `dvc repro {name}`."
        )
    identity = stage.identity  # taken first: the workspace may be edited while the stage runs
    sidecars = [path for path in stage.outs if path.name.endswith(SIDECAR_SUFFIX)]
    curves = [path for path in stage.outs if path.parent == CURVES]
    products = [path for path in stage.outs if path not in sidecars + curves]
    folders = [path for path in products if not path.suffix]
    _empty(folders)
    status = {"status": "run"}
    try:
        import_module(stage.module).run(stage)
    except NotRun as reason:
        console.print(f"{name}: not run. {reason}")
        status = {"status": "not run", "reason": str(reason)}
        _empty(folders)
        for path in set(products) - set(folders):
            write_json(path, status)
    origin = {**status, "simulated": stage.is_simulated, "snapshots": stage.snapshots}
    for folder in folders:
        write_json(folder / STATUS_FILE, origin)
    for path in curves:
        write_curves(stage.checkpoints(), path)
    outputs = {path.as_posix(): hash_path(path) for path in products + curves}
    for path in sidecars:
        record = {"format_version": PROVENANCE_FORMAT, **origin, **identity, "outputs": outputs}
        write_json(path, record)
    shutil.rmtree(stage.checkpoints())


def _empty(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
