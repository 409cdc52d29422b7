"""Write the files that the user asks for. Each function returns what must be said of its file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from karar.analyses.result import Result
from karar.analyses.study.file import Study
from karar.analyses.study.report import write_study_report
from karar.app.orders import WorkOrder
from karar.app.work.performing import amended, analysis_of, caller_for, performed, result_of
from karar.app.work.results import layout_of
from karar.messages import KararError
from karar.report.page import write_content
from karar.report.pictures import save_picture


def report(path: Path, order: WorkOrder, is_whole: bool) -> list[str]:
    """Of a result that has a table for a paper, that alone unless the whole is asked for."""
    result = result_of(order)
    if (table := result.findings.table) is not None and not is_whole:
        table().with_notes(result.notes).save(path)
    else:
        write_content(path, lambda: result.content(caller_for(analysis_of(order)).request))
    return []


def study_report(
    path: Path, orders: Mapping[str, WorkOrder], title: str, source: Path
) -> list[str]:
    analyses, results = {name: analysis_of(order) for name, order in orders.items()}, {}
    for name, order in orders.items():
        try:
            results[name] = result_of(order)
        except KararError as error:
            results[name] = Result.of_failure(error, [])
    study = Study(title, analyses, source.parent, source, None)
    write_study_report(study, results, str(path), caller_for())
    return [f"{name}: {result.error.worded()}" for name, result in results.items() if result.error]


def output(path: Path, order: WorkOrder, option: str) -> list[str]:
    """What the analysis writes for this option."""
    performed(order, amended(analysis_of(order), **{option: str(path)}))
    return []


def scored(path: Path, order: WorkOrder, reasons: int) -> list[str]:
    """With reasons if the model can give them. The notes say how odd rows were scored."""
    analysis = analysis_of(order)
    model = result_of(order.for_earlier(analysis.value("model"))).model
    wanted: dict[str, Any] = {"output": str(path)}
    if model.has_ledger and model.fitted.target is not None:
        wanted["reasons"] = reasons
    return [note.worded() for note in performed(order, amended(analysis, **wanted)).notes]


def model_file(path: Path, order: WorkOrder) -> list[str]:
    result_of(order).model.save(path)
    return []


def figure(
    path: Path, order: WorkOrder, featured: Sequence[str], number: int, millimetres: int
) -> list[str]:
    save_picture(layout_of(order, featured).pictures[number], path, millimetres)
    return []
