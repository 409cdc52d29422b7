"""Load the code and the kernels that a first analysis would otherwise wait for."""

from contextlib import suppress

# In the order in which the screens need them. Each is imported while no request is waiting.
MODULES = [
    "karar.app.work.tables",
    "karar.files.formats.delimited",
    "karar.files.formats.workbooks",
    "karar.passes.derived_cells",
    "karar.app.work.results",
    "karar.estimators.public",
    "karar.report.chapters",
    "karar.evaluation.descriptive.describe",
    "karar.evaluation.markers.accuracy",
    "karar.evaluation.comparison.compare",
    "karar.app.work.editors",
    "karar.app.work.exports",
    "karar.app.work.cases",
    "scipy.stats",
]


def warm_kernels() -> None:
    import numpy as np
    import polars as pl

    import karar
    from karar.messages import recording
    from karar.messages.document import Picture
    from karar.report.pictures import svg_file

    rng = np.random.default_rng(0)
    x, level = rng.normal(size=(2, 300)).round(2)
    y = np.where(x + level + rng.logistic(size=300) > 1, "bad", "good")
    table = pl.DataFrame({"x": x, "level": np.where(level > 0, "a", "b"), "y": y})
    with recording(), suppress(karar.KararError):
        karar.describe(table, "y")
        ratios = karar.Logistic().fit(table, "y").odds_ratios(table, "y")
        svg_file(next(s for s in ratios.sections() if isinstance(s, Picture)))
        karar.evaluate(karar.Scorecard().fit(table, "y"), table)
