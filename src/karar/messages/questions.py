"""A question is a note or an error about something that only the user can know."""

from dataclasses import asdict, dataclass, field
from typing import Any

from karar.messages.base import Message
from karar.messages.wording import naming, say


@dataclass(frozen=True)
class Choice:
    """One answer: entries for the `codebook`, or `options`."""

    label: str
    codebook: dict[str, dict[str, Any]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    taken: bool = False  # whether karar goes by it until the user answers


def entry(label: str, column: str, /, *, taken: bool = False, **fields: Any) -> Choice:
    return Choice(label, codebook={column: fields}, taken=taken)


def setting(label: str, *, taken: bool = False, **options: Any) -> Choice:
    return Choice(label, options=options, taken=taken)


class Question(Message):
    """Mixed into a note or an error. Its choices follow from its fields, and are not stored."""

    @property
    def choices(self) -> list[Choice]:
        raise NotImplementedError

    def in_full(self) -> str:
        """A question about several columns shows the choices for the first."""
        choices, statement = self.choices, self.worded()
        columns = list(dict.fromkeys(name for choice in choices for name in choice.codebook))
        others = "; ".join(
            f"{choice.label} ({naming.get().choice(choice.options, choice.codebook)})"
            for choice in choices
            if not choice.taken and {*choice.codebook} <= {*columns[:1]}
        )
        if not others or not naming.get().lists_choices:
            return statement
        if len(columns) > 1:
            advice = say("Or, for {column!r}: {choices}.", column=columns[0], choices=others)
        elif any(choice.taken for choice in choices):
            advice = say("Or: {choices}.", choices=others)
        else:
            advice = say("Choose: {choices}.", choices=others)
        return f"{statement} {advice}"

    def as_data(self) -> dict[str, Any]:
        return super().as_data() | {"choices": [*map(asdict, self.choices)]}
