"""What the rows below the cut-off are called: a lender approves them, but a clinician does not."""

from typing import NamedTuple

from karar.columns.fields_of_work import speaks_of_loans
from karar.encoding.target import Target
from karar.messages import say


class Words(NamedTuple):
    approved: str
    rate: str
    ratio: str
    bad_rate: str
    bad_rate_of_approved: str
    swap_sets: tuple[str, ...]
    swaps_at_same_rate: str
    lends: bool = False


def is_lending(target: Target | None, in_points: bool = False) -> bool:
    """For a scorecard, or where the target's name or classes speak of loans."""
    return in_points or (target is not None and speaks_of_loans(target.name or "", *target.names))


def words_for(target: Target | None, in_points: bool = False) -> Words:
    if is_lending(target, in_points):
        return Words(
            say("Approved"),
            say("Approval rate"),
            say("Approval ratio"),
            say("Bad rate"),
            say("Bad rate of the approved"),
            (say("Both approve"), say("Newly flagged"), say("Newly approved"), say("Both flag")),
            say("Swap sets at the other model's approval rate"),
            lends=True,
        )
    return Words(
        say("Not flagged"),
        say("Share not flagged"),
        say("Ratio"),
        say("Event rate"),
        say("Event rate of those not flagged"),
        (say("Neither flags"), say("Newly flagged"), say("No longer flagged"), say("Both flag")),
        say("Swap sets when both models flag the same share"),
    )
