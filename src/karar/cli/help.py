"""`--help`: each command's options in groups, with one example, in the reader's language."""

import os
from itertools import pairwise
from typing import Any

from typer.core import TyperCommand, TyperGroup

from karar.analyses.options import Options
from karar.cli.output import Console
from karar.cli.signatures import LANGUAGE_VARIABLE
from karar.learners.registry import CLASSIFIERS
from karar.messages import say
from karar.messages.wording import LANGUAGES, Phrase
from karar.options.fields import Parameter, Topic

# The headings that a command with few options keeps.
_ALWAYS_APART = (Topic.COLUMNS, Topic.READING, Topic.LARGE_TABLES)

EXAMPLES = {
    "inspect": "loans.xlsx -o codebook.xlsx",
    "describe": "study.sav --by died -o table1.docx",
    "roc": "study.sav --target died --markers crp,albumin",
    "bins": "loans.xlsx --target risk -o bins.xlsx",
    "compare": "loans.xlsx --target risk -o model.json --report report.html",
    "fit": "study.sav --target died -o model.json --report report.docx",
    "evaluate": "model.json later.xlsx --by region",
    "calibrate": "model.json later.xlsx -o updated.json",
    "predict": "model.json applicants.xlsx --reasons 3 -o scored.xlsx",
    "explain": "model.json applicants.xlsx --row 1",
    "scorecard": "card.json -o points.xlsx",
    "sql": "model.json --table applicants --dialect postgres",
    "export": "model.json -o calculator.html",
    "cluster": "customers.csv -k 3 --assignments clusters.csv",
    "run": "study.toml --data next_month.xlsx --report all.docx",
    "app": "patients.xlsx",
    "bayes": "--prior 0.01 --sensitivity 0.9 --specificity 0.95",
}


class _InLanguage:
    """Help is shown as soon as it is asked for, before `--lang` has been parsed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [part for word in args for part in word.split("=", 1)]
        asked = dict(pairwise(words)).get("--lang")
        code = asked or (ctx.default_map or {}).get("lang") or os.environ.get(LANGUAGE_VARIABLE)
        with Console(code if code in LANGUAGES else "en").attending():
            return super().parse_args(ctx, args)  # type: ignore[misc]


class Command(_InLanguage, TyperCommand):
    def __init__(self, *arguments: Any, options: type[Options], **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.options = options

    def format_help(self, ctx: Any, formatter: Any) -> None:
        name, parameters, fields = str(self.name), self.get_params(ctx), self.options.parameters()
        arguments = [p for p in parameters if p.param_type_name == "argument"]
        usage = " ".join([*(str(p.metavar) for p in arguments), say("[OPTIONS]")])
        _opening(formatter, f"karar {name} {usage}", self.help, f"karar {name} {EXAMPLES[name]}")
        rows: dict[Topic, list[tuple[str, str]]] = {group: [] for group in Topic}
        for shown in parameters:
            field = fields.get(str(shown.name))
            rows[self._group(field)].append(_row(ctx, shown, field))
        for group, own in rows.items():
            _section(formatter, group.value.filled({}), own)

    def _group(self, field: Parameter | None) -> Topic:
        if field is None:
            return Topic.GENERAL
        apart = self.options.has_many_options or field.group in _ALWAYS_APART
        return field.group if apart else Topic.MAIN


class Commands(_InLanguage, TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        example = "karar compare " + EXAMPLES["compare"]
        _opening(formatter, say("karar COMMAND [OPTIONS]"), self.help, example)
        _section(formatter, say("Commands"), [(n, _text(c.help)) for n, c in self.commands.items()])
        _section(formatter, say("General"), [_row(ctx, p) for p in self.get_params(ctx)])


def _opening(formatter: Any, usage: str, purpose: str | None, example: str) -> None:
    formatter.write_text(_text(purpose))
    formatter.write(f"\n{say('Usage')}:\n  {usage}\n\n{say('Example')}:\n  {example}\n")


def _section(formatter: Any, heading: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(heading):
            formatter.write_dl(rows, col_max=26)


def _row(ctx: Any, shown: Any, field: Parameter | None = None) -> tuple[str, str]:
    if shown.param_type_name == "argument":
        return shown.metavar, _text(shown.help)
    text = say("Show this help.") if "--help" in shown.opts else _text(shown.help)
    default = field.default if field else shown.default
    if shown.required:
        text += " " + say("Required.")
    elif default and not shown.is_flag:
        text += " " + say("Default: {value}.", value=str(default))
    return shown.get_help_record(ctx)[0], text


def _text(template: str | None) -> str:
    return Phrase(template).filled({"models": ", ".join(CLASSIFIERS)}) if template else ""
