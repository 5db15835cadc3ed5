"""Nine score-based feature sets by five learners, for 567 simulated people, in ten outer folds."""

import time

import _tools  # noqa: F401
from support.repository import PROJECT
from support.scored import scored_knees

from kneeoa.runtime.parallel import parallel_map
from kneeoa.runtime.params import read_yaml
from kneeoa.studies.pain.learners import fit_fold, outer_folds, score_tasks
from kneeoa.studies.pain.settings import SCORE_SETS, ModelSettings

if __name__ == "__main__":
    settings = ModelSettings(**read_yaml(PROJECT / "presets/full.yaml")["pain"]["models"])
    knees, start = scored_knees(), time.perf_counter()
    folds = outer_folds(knees["pain_class"].to_numpy(), settings, 1)
    tasks = score_tasks(knees, SCORE_SETS, folds, settings, 1)
    fitted = list(parallel_map(fit_fold, tasks, "Fitting", is_heavy=True))
    print(f"{len(fitted)} folds, {settings.repeats} repeat(s): {time.perf_counter() - start:.0f} s")
