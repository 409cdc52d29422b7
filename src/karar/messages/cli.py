"""Mistakes that can be made only on the command line."""

from karar.messages import KararError, phrase


class BadOptionValue(KararError):
    option: str
    value: str
    example: str
    text = phrase("{option} cannot be {value!r}. Write it like this: {option} {example}")
