"""The places where a modeller might cut a number, with the risk between them."""

import numpy as np

from karar.encoding.derived import Bins
from karar.encoding.special import tagged
from karar.models.scorecard.binning import SAMPLE_ROWS
from karar.models.scorecard.card import Card
from karar.models.scorecard.cuts import candidate_cuts
from karar.numerics.arrays import ratio
from karar.passes.dataset import Dataset
from karar.records.record import Record


def cut_marks(
    record: Record[Card], data: Dataset, bins: Bins
) -> list[tuple[float, float, float | None]]:
    """Each cut, the share of the quantities below it, and the event rate from it to the next.

    The first is the least value, and no cut. The card's own cuts are among them.
    """
    assert record.target is not None and record.model.screening is not None
    blueprint, roles = record.model.screening.blueprint, data.roles
    parts = [*map(blueprint.conformed, data.parts)]
    x = tagged(np.concatenate([part.numbers([bins.column])[:, 0] for part in parts]), bins.special)
    labels = np.concatenate([record.target.encode(roles.labels(part)) for part in parts])
    weights = data.weights() * np.isin(labels, (0, 1)) * ~np.isnan(x)
    kept = np.flatnonzero(weights)
    if not len(kept):
        return []
    some = kept[:: -(-len(kept) // SAMPLE_ROWS)]
    cuts = np.union1d(
        candidate_cuts(x[some], weights[some], True, 0.01 * weights[some].sum()), bins.cuts
    )
    cells, is_event = cuts.searchsorted(x[kept], "right"), labels[kept] == record.target.event
    rows, events = (np.bincount(cells, weights[kept] * w, len(cuts) + 1) for w in (1, is_event))
    below, rates = (rows.cumsum() - rows) / rows.sum(), ratio(events, rows)
    edges = [float(x[kept].min()), *cuts.tolist()]
    return [
        (edge, float(below[k]), float(rates[k]) if rows[k] else None)
        for k, edge in enumerate(edges)
    ]
