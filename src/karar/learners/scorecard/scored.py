"""What a card adds to scored rows."""

from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np
import polars as pl

from karar.columns.labels import label_text
from karar.encoding.block import Block
from karar.encoding.roles import Roles
from karar.encoding.weights import WeightSums
from karar.frames.parts import Part
from karar.learners.classifier import Step
from karar.learners.learner import picked
from karar.messages import KararError
from karar.messages.encoding import NoTarget, NoUsableRows
from karar.models.scorecard.card import Card
from karar.models.scorecard.fit import score_counts
from karar.models.scorecard.grades import ScoreCounts
from karar.options.vocabulary import WeightKind
from karar.passes.cohort import Counting
from karar.passes.dataset import Dataset
from karar.passes.scoring import score
from karar.records.record import Record


def with_points(record: Record[Card], decided: Step, block: Block, part: Part) -> pl.DataFrame:
    """The decisions, then `score`, `grade`, `unseen` and `refer`, as far as the card has them."""
    card, frame = record.model, decided(block, part)
    scores = card.total_points(block)
    added = [pl.Series("score", scores)]
    if card.grades:
        added.append(picked(pl.Series("grade", card.grades.names), card.grades.of(scores)))
    if record.blueprint.unseen:
        added.append(unseen := _ruled_columns(record, block))
    if record.blueprint.unseen == "refer":
        added.append(referred := unseen.is_not_null().alias("refer"))
        blank = pl.Series([None], dtype=frame["prediction"].dtype)
        rows = np.where(referred.to_numpy(), len(block), np.arange(len(block)))
        frame.replace_column(0, picked(frame["prediction"].append(blank), rows))
    return frame.hstack(added)


def weights_of_evidence(record: Record[Card], block: Block, _: Part) -> pl.DataFrame:
    """A cell under the card's rule stands at the worst bin, or if that is neutral at the mean."""
    blueprint, columns = record.blueprint, {}
    for found in record.model.characteristics:
        feature, woe = blueprint.categories[found.category], found.woe[found.known]
        otherwise = found.mean_woe
        if blueprint.unseen in ("worst", "refer") and len(woe):
            otherwise = woe.min() if found.coefficient >= 0 else woe.max()
        by_code = found.by_code(found.woe, feature.missing_code + 2, otherwise)
        columns[feature.name] = by_code[block.codes[:, found.category]]
    return pl.DataFrame(columns)


def scores_by_outcome(
    record: Record[Card], data: Dataset, kind: WeightKind
) -> tuple[ScoreCounts, Counting]:
    """Of all rows. Their weights and subjects count as those of the training rows did."""
    assert record.target is not None
    data = data.or_target(record.target.name)
    if data.target is None:
        raise NoTarget
    step = partial(_labelled_scores, record, replace(data.roles, keep_unlabelled=True))
    counts, sums = (
        reduce(add, each) for each in zip(*score(record.blueprint, data.table, step), strict=True)
    )
    if not counts.sums[:2].any():
        raise NoUsableRows
    kind = "sampling" if record.weight_kind == "sampling" else kind
    effect = record.counting.design_effect if record.subject in data.table.schema else 1.0
    return counts, Counting(data.weight is not None and sums.kind(kind) == "sampling", effect)


def _labelled_scores(
    record: Record[Card], roles: Roles, block: Block, part: Part
) -> tuple[ScoreCounts, WeightSums]:
    target, labels = record.target, roles.labels(part)
    assert target is not None
    codes, entry = target.encode(labels), record.blueprint.codebook[target.name or ""]
    is_labelled = ~np.array([*target.are_missing(labels.values, entry), True])[labels.codes]
    for row in np.flatnonzero(is_labelled & ~np.isin(codes, (0, 1)))[:1]:
        raise KararError(
            "The target has the class {label!r}, but the card knows only {classes!r}.",
            label=label_text(labels.values[labels.codes[row]]),
            classes=target.names,
        )
    block = replace(block, labels=np.where(is_labelled, codes, 2), weights=roles.all_weights(part))
    block = block[block.weights > 0]
    return score_counts(record.model, block), WeightSums.of_block(2, block[block.labels < 2])


def _ruled_columns(record: Record[Card], block: Block) -> pl.Series:
    """For each row, the names of the columns whose points come from the rule; null if none do."""
    blueprint, card = record.blueprint, record.model
    ruled = card.ruled_codes(blueprint)
    if len(block) == 1 and not ruled[block.codes[0] + blueprint.code_starts[:-1]].any():
        return pl.Series("unseen", [None], pl.String)
    texts, chosen = [""], np.zeros(len(block), np.intp)
    for found in card.characteristics:
        flags = ruled[blueprint.code_range(found.category)].take(block.codes[:, found.category])
        if flags.any():
            name = blueprint.categories[found.category].name
            before, at = np.unique(chosen[flags], return_inverse=True)
            chosen[flags] = len(texts) + at
            texts += [f"{texts[k]}, {name}" if k else name for k in before]
    return picked(pl.Series("unseen", [None, *texts[1:]], pl.String), chosen)
