"""Run the analyses of an order, each once for as long as its result is kept."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from karar.analyses.analysis import Analysis, perform
from karar.analyses.caller import Caller
from karar.analyses.files import EarlierResult
from karar.analyses.parts.tables import TableOptions
from karar.analyses.result import Result
from karar.analyses.study.keys import request_of
from karar.app.orders import WorkOrder
from karar.app.shown import Remark
from karar.app.words import FieldLabels
from karar.disk.keeping import Memory
from karar.messages import KararError, Note, Question, recording
from karar.messages.base import Message
from karar.messages.progress import audience
from karar.messages.wording import current_language

_results = Memory(12)


def caller_for(analysis: Analysis | None = None) -> Caller:
    request = request_of(analysis) if analysis else ""
    return Caller(current_language(), FieldLabels(), audience.get(), True, request)


def analysis_of(order: WorkOrder) -> Analysis:
    """Its table is held in memory, where the next run finds it."""
    analysis = order.study().analyses[order.name]
    may_stream = isinstance(analysis, TableOptions) and analysis.stream is None
    return amended(analysis, stream=False) if may_stream else analysis


def amended(analysis: Analysis, **options: Any) -> Analysis:
    fields = {analysis.parameters()[name].field: value for name, value in options.items()}
    return replace(analysis, **fields)


def result_of(order: WorkOrder) -> Result:
    with recording():  # A result has its own notes.
        return _results.get(order.key, lambda: performed(order, analysis_of(order)))


def performed(order: WorkOrder, analysis: Analysis) -> Result:
    earlier = dict[str, Result]()
    for name in (path for _, path in analysis.files() if isinstance(path, EarlierResult)):
        try:
            earlier[name] = result_of(order.for_earlier(name))
        except KararError as error:
            earlier[name] = Result.of_failure(error, [])
    return perform(analysis, caller_for(analysis), earlier)


def remark_of(message: Message) -> Remark:
    choices = [*map(asdict, message.choices)] if isinstance(message, Question) else []
    column = vars(message).get("column")
    return Remark(message.worded(), choices, column if isinstance(column, str) else None)


def questions_among(notes: Iterable[Note]) -> list[Remark]:
    return [remark_of(note) for note in dict.fromkeys(notes) if isinstance(note, Question)]
