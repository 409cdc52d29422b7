"""What karar says about model files."""

from karar.messages import KararError, phrase


class CannotReadModel(KararError):
    path: str
    reason: str
    text = phrase("Cannot read the model {path!r}: {reason}.")


class NotAModel(KararError):
    path: str
    text = phrase("{path!r} is not a karar model file. Make one with 'karar fit ... -o FILE'.")


class DamagedModel(KararError):
    path: str
    reason: str
    text = phrase(
        "The model file {path!r} is damaged ({reason}). Restore it, or fit the model again."
    )


class NewerModel(KararError):
    path: str
    version: int
    supported: int
    text = phrase(
        "{path!r} was saved by a newer karar, in format version {version}; this one reads up to "
        "version {supported}. Upgrade karar to open it."
    )


class ModelTooLarge(KararError):
    path: str
    megabytes: int
    text = phrase("The model file {path!r} is past the limit of {megabytes} MB.")


class CannotStore(KararError):
    option: str
    value: str
    text = phrase("A model file cannot hold {value!r} as {option}. Give it a plain value instead.")
