"""What a model's decisions should achieve, and the folds on which that is learned."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from karar.cli.table_options import TrainingTable
    from karar.export.record import Policy


def _option(metavar: str, purpose: str) -> Any:
    return typer.Option(metavar=metavar, help=purpose, show_default=False)


Cost = Annotated[float | None, _option("X", "How many false alarms one missed event costs.")]


@dataclass(frozen=True)
class DecisionOptions:
    cost: Cost = None
    min_sensitivity: Annotated[
        float | None, _option("P", "Set the cut-off to catch this share of the events.")
    ] = None
    prevalence: Annotated[
        float | None, _option("P", "The event's share where the model will be used.")
    ] = None
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="Calibrate on out-of-fold scores.")
    ] = False

    def policy(self) -> "Policy":
        from karar.export.record import Policy

        return Policy(**vars(self))


@dataclass(frozen=True)
class FoldOptions:
    folds: Annotated[int | None, _option("N", "How many folds (5).")] = None
    seed: Annotated[int | None, _option("N", "The seed that shuffles the folds (0).")] = None
    groups: Annotated[str | None, _option("COL", "Keep rows with equal values in one fold.")] = None
    order_by: Annotated[str | None, _option("COL", "Test on later rows only.")] = None

    @property
    def columns(self) -> list[str | None]:
        return [self.groups, self.order_by]

    def arguments(self, read: "TrainingTable") -> dict[str, Any]:
        """Those that were given, as `karar.compare` takes them."""
        arguments = {
            "folds": self.folds,
            "random_state": self.seed,
            "groups": self.groups and read.kept[self.groups],
            "order_by": self.order_by and read.kept[self.order_by],
        }
        return {name: value for name, value in arguments.items() if value is not None}
