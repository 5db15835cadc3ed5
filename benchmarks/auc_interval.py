"""A 5,000-draw AUC interval on 728 knees, beside R's pROC on the same scores."""

import subprocess
import timeit
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from kneeoa.stats.bootstrap import Bootstrap
from kneeoa.stats.discrimination import weighted_auc

DRAWS = 5000
PROC = f"""suppressMessages(library(pROC)); d <- read.table(commandArgs(TRUE))
curve <- roc(d$V1, d$V2, direction = "<", quiet = TRUE)
for (i in 1:3) cat(system.time(
  ci.auc(curve, method = "bootstrap", boot.n = {DRAWS}, progress = "none"))[["elapsed"]], "")"""


def compare(knees):
    is_case = np.arange(knees) % 2
    scores = np.random.default_rng(0).normal(1.5 * is_case, 1)
    with TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "scores"), np.column_stack([is_case, scores]))
        Path(folder, "proc.R").write_text(PROC)
        printed = subprocess.check_output(["Rscript", "proc.R", "scores"], cwd=folder)
    peer = median(map(float, printed.split()))
    for unit, clusters in (("knees", np.arange(knees)), ("pairs", np.arange(knees) // 2)):

        def interval(clusters=clusters):
            return Bootstrap(clusters, DRAWS, 1).interval(weighted_auc(is_case, scores))

        ours = median(timeit.repeat(interval, number=1, repeat=7))
        print(f"{knees} knees, drawing {unit}: {ours:.3f} s; pROC {peer:.2f} s; {peer / ours:.0f}x")


if __name__ == "__main__":
    for size in (728, 2000):
        compare(size)
