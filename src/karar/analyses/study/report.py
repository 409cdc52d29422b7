"""All of a study's analyses as one document."""

from collections.abc import Mapping

from karar.analyses.caller import Caller
from karar.analyses.files import fingerprints, shown_options
from karar.analyses.parts.tables import TableOptions
from karar.analyses.result import Result
from karar.analyses.study.file import Study
from karar.analyses.study.keys import assignments
from karar.messages import say
from karar.messages.document import Chapter, Facts, whole_tables
from karar.report.content import Content, ReportPart
from karar.report.numbering import numbered
from karar.report.origin import about_sections
from karar.report.page import write_content


def write_study_report(
    study: Study, results: Mapping[str, Result], path: str, caller: Caller
) -> None:
    write_content(path, lambda: _content(study, results))
    caller.tell_saved(say("Wrote the report to {path!r}.", path=path), path)


@whole_tables()
def _content(study: Study, results: Mapping[str, Result]) -> Content:
    """An analysis that only wrote a file, with nothing to say of it, is listed at the end."""
    shown = {name: r for name, r in results.items() if r.notes or not r.findings.is_only_a_file}
    parts = [_part(name, result) for name, result in shown.items()]
    title = study.title or (study.path.stem if study.path else say("Study"))
    return Content(title, [], parts=numbered([*parts, _about(study, results)]))


def _part(name: str, result: Result) -> ReportPart:
    try:
        table = result.findings.table
        content = Content.of(table().with_notes(result.notes)) if table else result.content(None)
    except Exception as error:
        content = Result.of_failure(error, result.notes).content(None)
    return ReportPart(name, content.title, content.all_chapters)


def _about(study: Study, results: Mapping[str, Result]) -> ReportPart:
    inputs = [*fingerprints([str(study.path)] if study.path else [], {})]
    inputs += [file for one in results.values() if not one.error for file in one.origin.inputs]
    asked = _requests(study)
    sections = [*about_sections(None, [*dict.fromkeys(inputs)]), Facts(say("Analyses"), asked)]
    return ReportPart(say("About this report"), "", [Chapter("", sections)])


def _requests(study: Study) -> list[tuple[str, str]]:
    """What the analyses share, such as the codebook, stands once."""
    options = {name: shown_options(analysis) for name, analysis in study.analyses.items()}
    readers = [own for own in options.values() if "data" in own]
    shared = {
        key: value
        for key, value in (readers[0] if readers[1:] else {}).items()
        if key in TableOptions.parameters() and all(own.get(key) == value for own in readers)
    }
    lines = [(say("All that read a table"), shared)] if shared else []
    for name, own in options.items():
        rest = {key: value for key, value in own.items() if key not in shared}
        lines.append((name, {"kind": study.analyses[name].kind, **rest}))
    return [(name, ", ".join(assignments(values))) for name, values in lines]
