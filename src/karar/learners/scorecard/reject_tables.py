"""What reject inference assumed, and the card with it and without."""

from dataclasses import replace

from msgspec import structs

from karar.learners.scorecard.table import points_grid
from karar.messages import say
from karar.messages.document import Grid, Prose, Section
from karar.messages.figures import figure
from karar.models.scorecard.card import Card, RejectInference
from karar.records.record import Record


def reject_sections(record: Record[Card], wrapped: bool = True) -> list[Section]:
    if (found := record.model.inference) is None:
        return []
    names = [
        (say("Gini, on known outcomes"), ".3f"),
        (say("Mean predicted risk of the accepted"), ".2%"),
        (say("Mean predicted risk of the refused"), ".2%"),
    ]
    rows = [
        [name, *(figure(x, spec) for x in pair)]
        for (name, spec), pair in zip(names, found.figures.T.tolist(), strict=True)
    ]
    without = structs.replace(record, blueprint=found.blueprint, model=found.without)
    return [
        Prose(say("Reject inference"), [*_assumption(found)]),
        Grid(say("With and without reject inference"), ["", say("Without"), say("With")], rows),
        replace(points_grid(without, wrapped), title=say("The card without reject inference")),
    ]


def _assumption(found: RejectInference) -> list[str]:
    how = {
        "fuzzy": say(
            "By fuzzy augmentation, each refused applicant was counted as both outcomes, weighted "
            "by its risk on a card of the accepted."
        ),
        "parcelling": say(
            "By parcelling, the refused applicants in each band of scores were given outcomes at "
            "the rate of the accepted in that band."
        ),
    }
    return [
        how[found.method]
        + " "
        + say(
            "The refused are {share:.1%} of the cases, and {rate:.1%} of them were taken for "
            "events.",
            share=found.share,
            rate=found.rate,
        ),
        say(
            "This assumes that at the same score, the odds of the refused are {odds} times those "
            "of the accepted. No data here can test that. The card's bins count the inferred "
            "outcomes, but every validation figure is of known outcomes alone.",
            odds=found.odds,
        ),
    ]
