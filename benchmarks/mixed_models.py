"""Random-intercept models of 24,639 rows and 4,796 people, beside lme4 on the same rows."""

import subprocess
import time
from tempfile import TemporaryDirectory

import numpy as np
from _tools import best_seconds

from kneeoa.stats.mixed import fit_linear, fit_logistic

ROWS, PEOPLE = 24_639, 4_796
LME4 = """suppressMessages(library(lme4)); d <- read.table("rows"); x <- as.matrix(d[4:8])
seconds <- function(fit) cat(system.time(fit)[["user.self"]], "")
invisible(lmer(V1 ~ x + (1 | V3), d, REML = FALSE))
seconds(lmer(V1 ~ x + (1 | V3), d, REML = FALSE))
for (points in c(1, 25)) seconds(glmer(V2 ~ x + (1 | V3), d, binomial, nAGQ = points))"""

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    person, x = np.arange(ROWS) % PEOPLE, rng.normal(size=(ROWS, 5))
    signal = x @ [0.5, -0.3, 0.2, 0, 0.1] + rng.normal(0, 2, PEOPLE)[person]
    y, z = signal + rng.normal(size=ROWS), 1.0 * (signal + rng.logistic(size=ROWS) > 0)
    with TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/rows", np.column_stack([y, z, person, x]))
        peers = map(
            float,
            subprocess.check_output(["Rscript", "-"], input=LME4.encode(), cwd=folder).split(),
        )
    x = np.column_stack([np.ones(ROWS), x])
    fits = {
        "linear": lambda: fit_linear(x, y, person),
        "logistic, Laplace": lambda: fit_logistic(x, z, person, 1),
        "logistic, 25 points": lambda: fit_logistic(x, z, person),
    }
    for (name, fit), peer in zip(fits.items(), peers, strict=True):
        ours = best_seconds(fit, clock=time.process_time)
        print(f"{name}: {ours:.3f} CPU-s; lme4 {peer:.2f}; {peer / ours:.1f}x")
