"""The lasso with its strength chosen, beside R's cv.glmnet. It needs Rscript."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import Timing, agree, benchmark, speedup, timed
from workloads import dense

import karar

# R is timed from within, on five folds as karar is. Its answer is the fit at karar's strength.
GLMNET = """
suppressMessages(library(glmnet))
rows <- matrix(readBin(commandArgs(TRUE)[1], double(), 500 * 5001), 500, byrow = TRUE)
X <- rows[, -1]
y <- rows[, 1]
set.seed(0)
search <- function() system.time(cv.glmnet(X, y, family = "binomial", nfolds = 5))[["elapsed"]]
fit <- glmnet(X, y, "binomial", lambda = as.numeric(commandArgs(TRUE)[2]), thresh = 1e-12)
cat(min(replicate(3, search())), predict(fit, X, type = "response"))
"""


@benchmark
def lasso():
    X, y = dense(500, 5_000)
    ours = timed("karar", lambda: karar.Logistic(penalty="l1").fit(X, y))
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "peer.R"), Path(folder, "rows.bin")
        script.write_text(GLMNET)
        np.column_stack([y, X]).tofile(table)
        words = ["Rscript", script, table, repr(ours.answer.strength_)]
        printed = subprocess.run(words, capture_output=True, check=True).stdout
    seconds, *risks = map(float, printed.split())
    agree("risks", ours.answer.predict_proba(X)[:, 1], risks, 1e-4)
    peer = Timing("cv.glmnet", seconds, np.nan, None)
    yield speedup("Lasso with its strength, 500 × 5,000", ours, peer, must=2, aim=10)
