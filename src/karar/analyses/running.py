"""What an analysis has at hand while it runs."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import structs

from karar.analyses.caller import Caller
from karar.analyses.files import EarlierResult, origin_of
from karar.analyses.options import Options
from karar.analyses.result import Findings, Result
from karar.estimators.classes import model_class
from karar.messages import KararError, Note, say

if TYPE_CHECKING:
    from karar.records.origin import Origin


@dataclass(eq=False)
class Run:
    kind: str
    options: Options
    caller: Caller
    earlier: Mapping[str, Result]
    notes: list[Note]
    streams: dict[str, str] = field(default_factory=dict)  # the digests of the pipes that it read

    @cached_property
    def origin(self) -> "Origin":
        """It reads each input once more, so it waits until it is needed."""
        return origin_of(self.kind, self.options, self.earlier, self.streams)

    def result(self, findings: Findings) -> Result:
        return Result(findings, self.notes, lambda: self.origin)

    def load(self, source: str) -> Any:
        """A model that this run may change."""
        from karar.learners.storage import load

        if not isinstance(source, EarlierResult):
            return load(source, model_class)
        if self.earlier[source].error:
            raise KararError("It needs the model of {name!r}, which failed.", name=source)
        return copy.copy(self.earlier[source].model)

    def keep(self, model: Any, path: str | None) -> None:
        """Record a new model's origin, and save it if there is a path."""
        if path is not None or self.caller.hands_out_models:
            # A model that was changed still stands on the files and columns of its fit.
            earlier = model.fitted.origin or self.origin
            inputs = [*dict.fromkeys([*self.origin.inputs, *earlier.inputs])]
            excluded = {k: names for k, names in earlier.options.items() if k == "exclude"}
            options = self.origin.options | excluded
            origin = structs.replace(self.origin, inputs=inputs, options=options)
            model.record_ = structs.replace(model.fitted, origin=origin)
        if path is not None:
            model.save(path)
            self.caller.tell_saved(say("Saved the model to {path!r}.", path=path), path)
