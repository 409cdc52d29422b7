"""A command for each analysis, all with the same language, notes and errors."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

import karar
from karar.analyses.analysis import Analysis, perform
from karar.analyses.catalogue import ANALYSES
from karar.analyses.options import Options
from karar.analyses.result import Result
from karar.analyses.study.file import in_analysis
from karar.analyses.study.run import RunStudy, run_study
from karar.cli.flags import as_command, command_line, flag
from karar.cli.help import Command, Commands
from karar.cli.notes import notes_shown_once, print_summary
from karar.cli.output import Console, print_json
from karar.cli.signatures import Language, signature_of
from karar.disk.atomic import postponing_outputs_in_use
from karar.disk.standard_streams import TolerantText, check_printed
from karar.messages import KararError, announce, say
from karar.messages.options import DoesNotApply
from karar.options.fields import parameter

USER_MISTAKE = 2


def main() -> None:
    sys.stdout, sys.stderr = TolerantText(sys.stdout), TolerantText(sys.stderr)
    try:
        # karar expands globs itself. On Windows, Typer would turn one into several arguments.
        build_app(*sys.argv[1:2])(prog_name="karar", windows_expand_args=False)
    finally:
        with _errors_reported():
            check_printed()  # of --help and --version


def build_app(first_word: str = "") -> typer.Typer:
    """If that word names an analysis, the others are left out: each takes time to build."""
    app = typer.Typer(
        name="karar",
        cls=Commands,
        help="Turn a table into a classifier that you can defend.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name, analysis in ANALYSES.items():
        if name == first_word or first_word not in ANALYSES:
            _add_command(app, name, analysis, _analyse, analysis.has_figures)
    _add_command(app, "run", RunStudy, _run_study, has_figures=True)
    _add_command(app, "app", OpenApp, _open_app, has_figures=False)
    return app


class OpenApp(Options):
    """Open karar in the browser, to do all of this by point and click."""

    file: str | None = parameter(
        "A data file to begin with, or a study.", "[FILE]", positional=True
    )
    port: int | None = parameter("Listen on this port of this computer.", "N", least=0)
    browser: bool = parameter("Open the browser (yes).", default=True)


def _open_app(asked: OpenApp, console: Console) -> None:
    from karar.app.launch import launch

    def tell(address: str) -> None:
        print(say("karar is at {address}", address=address), flush=True)

    launch(asked.file, asked.port, asked.browser, tell, as_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"karar {karar.__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
    lang: Language = "en",
) -> None:
    context.default_map = {str(context.invoked_subcommand): {"lang": lang}}


def _add_command(
    app: typer.Typer,
    name: str,
    options: type[Options],
    act: Callable[[Any, Console], None],
    has_figures: bool,
) -> None:
    def guarded(lang: str, as_json: bool = False, **given: Any) -> None:
        console = Console(lang, as_json=as_json)
        with console.attending(), _errors_reported(), notes_shown_once():
            act(options.of(given), console)
            check_printed()

    def command(**given: Any) -> None:
        copy_context().run(guarded, **given)

    command.__signature__ = signature_of(options, has_figures)  # type: ignore[attr-defined]
    described = partial(Command, options=options)
    app.command(name, cls=described, help=options.__doc__)(command)  # type: ignore[arg-type]


def _analyse(analysis: Analysis, console: Console) -> None:
    if console.as_json and analysis.output_holds_the_figures and analysis.value("output"):
        raise DoesNotApply(option=flag("json"), setting=flag("output"))
    perform(analysis, replace(console, request=command_line(analysis.kind, analysis)))


def _run_study(asked: RunStudy, console: Console) -> None:
    figures = {}

    def show(name: str, result: Result) -> None:
        """What a study prints is under each analysis's name, and so are its notes."""
        with notes_shown_once(name):
            announce(result.notes)
            if console.as_json:
                figures[name] = result.results()
            elif not result.error:
                summary = result.summary()
                print_summary(f"{replace(summary, title=f'{name}: {summary.title}')}\n")
        if result.error:
            console.audience.tell(_worded(in_analysis(name, result.error)))

    try:
        results = run_study(asked.study, console, asked.data, asked.report, show)
    finally:
        if figures:
            print_json(figures)
    if failed := [name for name, result in results.items() if result.error]:
        raise KararError("These analyses failed: {names!r}.", names=failed)


def _worded(mistake: KararError) -> str:
    return say("Error: {message}", message=str(mistake))


@contextmanager
def _errors_reported() -> Iterator[None]:
    with postponing_outputs_in_use() as in_use:
        try:
            yield
        except KararError as error:
            errors = [*in_use, error]
        else:
            errors = [*in_use]
    for mistake in errors:
        print(_worded(mistake), file=sys.stderr)
    if errors:
        sys.exit(USER_MISTAKE)
