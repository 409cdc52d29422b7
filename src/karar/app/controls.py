"""A form's controls, from an analysis's parameters, and their values from what was typed."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from karar.analyses.catalogue import ANALYSES
from karar.app.orders import Entry, options_of
from karar.app.purposes import Purpose, lesson_options
from karar.app.shown import ShownTable, ShownVariable
from karar.app.words import SHARES, choice_word, help_of, hint_of, label_of
from karar.learners.registry import CLASSIFIERS
from karar.messages import KararError, say
from karar.messages.wording import typed_number, with_decimal_mark
from karar.options import text_forms as forms
from karar.options.fields import REQUIRED, ColumnRole, FileRole, Parameter, Topic
from karar.options.text_forms import as_list, as_typed

# The data pages say these for the whole study.
_ELSEWHERE = {"codebook", "declare", "derive", "recode", "missing_codes", "scheduler", "stream"}
_ELSEWHERE |= {"figure_format", "exclude", "numeric", "categorical"}
_ON_THE_CHART = {"cuts", "level_groups", "force_in"}
_NUMBERS, _LEVELS = ("number",), ("category", "ordered")
# The kinds of variable that each list offers, if not all.
_LISTED = {
    "spline": _NUMBERS,
    "mean": _NUMBERS,
    "markers": ("number", "ordered"),
    "random_intercept": _LEVELS,
    "crude": None,
    "subgroups": None,
}
_BY_NUMBER = ("per", "cut_off")
_STOPS: dict[str, Sequence[float]] = {
    "rate": (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30),
    "steps": (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 300, 1000),
    "k": (1, 3, 5, 9, 15, 25, 49, 99),
}
_DEGREES = range(2, 9)


class Pick(NamedTuple):
    value: str
    label: str
    variable: ShownVariable | None = None


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    shape: str  # the macro of templates/controls.html that draws it
    values: Sequence[str] = ()
    picks: Sequence[Pick] = ()
    help: str = ""
    placeholder: str = ""
    is_set: bool = False

    def holding(self, typed: Sequence[str]) -> "Control":
        """With what was typed and refused, so that it can be mended."""
        return replace(self, values=typed) if self.shape in ("text", "lines", "checklist") else self


@dataclass(frozen=True)
class FormContext:
    """What the controls may offer."""

    table: ShownTable | None = None
    models: Sequence[str] = ()  # the earlier analyses that make one
    files: Sequence[str] = ()
    foreign: Collection[str] = ()  # options that this model does not take
    starts_empty: bool = False
    variables: list[ShownVariable] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "variables", self.table.variables if self.table else [])


class FormLayout(NamedTuple):
    first: list[Control]
    groups: dict[str, list[Control]]
    more: dict[str, list[Control]]  # by topic


def form_of(entry: Entry, purpose: Purpose, context: FormContext) -> FormLayout:
    """Every option has a place, so a new one appears by itself under its topic."""
    parameters = ANALYSES[entry["kind"]].parameters()
    options, unusual = options_of(entry), {*context.foreign, "reference"}
    unusual |= _ON_THE_CHART if options.get("model") == "scorecard" else set()
    if "data" not in options:  # The study's own file is read as its page of variables says.
        unusual |= {name for name, one in parameters.items() if one.group is Topic.READING}
    left = {
        name: control(one, entry, context)
        for name, one in parameters.items()
        if not (name in _ELSEWHERE or (one.file and one.file.is_written))
        and (name in options or name not in unusual)
    }

    def taken(names: Sequence[str]) -> list[Control]:
        found = [left.pop(name) for name in names if name in left]
        return [one for one in found if one.picks or one.shape not in ("by_number", "checklist")]

    own_file = ["data"] if "data" in options and "data" not in purpose.first else []
    first = taken([*lesson_options(entry), *own_file, *purpose.first])
    left |= {name: replace(left[name], is_set=False) for name in purpose.options if name in left}
    groups = {title: taken(names) for title, names in purpose.groups.items()}
    more = {
        topic.value.filled({}): taken([name for name in left if parameters[name].group is topic])
        for topic in Topic
    }
    return FormLayout(first, *({k: v for k, v in each.items() if v} for each in (groups, more)))


def control(one: Parameter, entry: Entry, context: FormContext) -> Control:
    options = options_of(entry)
    given = options.get(one.name)
    values = [] if given is None else as_typed(given, one.form)
    made = Control(one.name, label_of(one), "text", values, is_set=given is not None)
    if one.name in lesson_options(entry) and (stops := _stops(one.name, values)):
        return replace(made, shape="slider", picks=stops)
    if _is_truth(one) and isinstance(one.default, bool):
        return replace(
            made, shape="switch", values=["true"] if options.get(one.name, one.default) else []
        )
    if listed := _of_variables(one, made, options, context):
        return listed
    if (picks := _picks(one, options, context)) is not None:
        shape = (
            "checklist"
            if one.repeats
            else "file"
            if one.file and one.file is not FileRole.MODEL
            else "select"
        )
        values = [text.lower() for text in values] if one.takes is bool else values
        picks += [Pick(value, value) for value in values if value not in dict(p[:2] for p in picks)]
        usual = [str(one.default)] if isinstance(one.default, str) and one.takes is not bool else []
        help = say("With none ticked, karar tries all that suit.") if shape == "checklist" else ""
        made = replace(made, help=help if one.name == "model" else "")
        return replace(made, shape=shape, picks=picks, values=values or usual)
    if one.takes in (int, float) or isinstance(given, float) or all(map(_is_decimal, values)):
        values = [*map(with_decimal_mark, values)]
    default = (
        "" if one.default in (None, (), REQUIRED) else with_decimal_mark(choice_word(one.default))
    )
    example = say("such as {example}", example=one.form.example) if one.form else ""
    return replace(
        made,
        shape="lines" if one.repeats else "text",
        values=values,
        help=(hint := hint_of(one)),
        placeholder=default or ("" if hint and hint != help_of(one) else example),
    )


def _is_truth(one: Parameter) -> bool:
    return one.takes is bool and one.form is None


def _is_decimal(text: str) -> bool:
    return re.fullmatch(r"0\.\d+", text) is not None


def _stops(name: str, values: list[str]) -> list[Pick]:
    if name == "poly":
        columns, colon, degree = values[0].rpartition(":")
        is_plain = len(values) == 1 and colon and degree.isdecimal() and int(degree) in _DEGREES
        return [Pick(f"{columns}:{k}", str(k)) for k in _DEGREES if is_plain]
    try:
        stops = sorted({*_STOPS[name], float(values[0])})
    except ValueError:
        return []
    return [Pick(text, with_decimal_mark(text)) for text in as_typed([*map(float, stops)], None)]


def _picks(one: Parameter, options: dict[str, Any], context: FormContext) -> list[Pick] | None:
    """None for what is typed."""
    nothing = [] if isinstance(one.default, str) or one.repeats else [Pick("", "—")]
    if one.file is FileRole.MODEL:
        files = (name for name in context.files if name.lower().endswith(".json"))
        scores = [
            Pick(v.name, v.label) for v in context.variables if one.column and v.kind == "number"
        ]
        return [*nothing, *(Pick(name, name) for name in (*context.models, *files)), *scores]
    if one.file:
        return [Pick("", "—"), *(Pick(n, n) for n in context.files if not n.endswith(".json"))]
    if one.name == "model":
        kinds = [*CLASSIFIERS, *(["ridge", "lasso"] if one.repeats else [])]
        return [Pick(kind, choice_word(kind)) for kind in kinds]
    if one.name == "event":
        target = _named(context, options.get("target"))
        usual = f": {target.event}" if target and target.event else ""
        return [
            Pick("", choice_word("auto") + usual),
            *(Pick(x, x) for x in (target.levels if target else ())),
        ]
    if one.column:
        is_class = (
            one.column is ColumnRole.TARGET
            or one.name == "risk_ratio"
            or (one.name == "by" and "target" not in options and "model" not in options)
        )
        found = (v for v in context.variables if v.levels or not is_class)
        return [*nothing, *(Pick(v.name, v.label) for v in found)]
    if _is_truth(one):
        return [Pick("", choice_word("auto")), Pick("true", say("yes")), Pick("false", say("no"))]
    return [*nothing, *(Pick(x, choice_word(x)) for x in one.choices)] if one.choices else None


def _named(context: FormContext, name: Any) -> ShownVariable | None:
    from karar.columns.labels import match_column

    found = name is not None and match_column(str(name), [v.name for v in context.variables])
    return context.table[found] if found and context.table else None


def _of_variables(
    one: Parameter, made: Control, options: dict[str, Any], context: FormContext
) -> Control | None:
    """No list of features stands for all that can be used."""
    if not (
        one.column is ColumnRole.FEATURES or one.name in (*_LISTED, *_BY_NUMBER, "interaction")
    ):
        return None
    from karar.columns.labels import named_in

    names = [variable.name for variable in context.variables]
    jobs = (
        _named(context, options.get(job))
        for job in ("target", "by", "weights", "cluster", "offset", "groups", "order_by", "strata")
    )
    target = _named(context, options.get("target") or options.get("by"))
    out = {*(job.name for job in jobs if job), *(target.related if target else ())}
    free = [variable for variable in context.variables if variable.name not in out]
    chosen = named_in([*map(str, as_list(options.get("features", [])))], names)
    excluded = named_in([*map(str, as_list(options.get("exclude", [])))], names)
    used = [
        v for v in free if v.name not in excluded and (v.name in chosen if chosen else v.is_usable)
    ]
    kinds = _NUMBERS if one.name in _BY_NUMBER else _LISTED.get(one.name)
    beside = {"per": "crude", "cut_off": "markers"}.get(one.name, "")
    named = named_in([*map(str, as_list(options.get(beside, [])))], names)
    if one.name == "crude":
        used = [v for v in free if v.is_usable and (v not in used or not chosen)]
    elif one.name == "subgroups":
        used = [v for v in free if 1 < len(v.levels) <= 10 and v.name != options.get("risk_ratio")]
    elif named:
        used = [v for v in free if v.name in named or (one.name == "per" and v in used)]
    offered = (
        [v for v in free if v.is_usable or v.kind == "date" or v.name in chosen]
        if one.name == "features"
        else used
    )
    offered = free if one.name == "text" else offered
    picks = [Pick(v.name, v.label, v) for v in offered if kinds is None or v.kind in kinds]
    if one.name in _BY_NUMBER:
        steps = one.value_of(options.get(one.name, {}))
        own = {found: step for name, step in steps.items() for found in named_in([name], names)}
        picks = [pick for pick in picks if pick.variable and len(pick.variable.levels) != 2]
        values = [
            with_decimal_mark(as_typed(own[p.value], None)[0]) if p.value in own else ""
            for p in picks
        ]
        usual = "1" if one.name == "per" else ""
        return replace(made, shape="by_number", picks=picks, values=values, placeholder=usual)
    if one.name == "interaction":
        return replace(made, shape="pairs", picks=picks)
    values = [*named_in(made.values, names), *(x for x in made.values if not named_in([x], names))]
    if one.name == "features" or (one.name == "markers" and not values):
        ticked = {*(v.name for v in used), *(x for x in values if x not in names)}
        values = [] if context.starts_empty else [*ticked]
    if one.name == "mean" and picks:
        picks.insert(0, Pick("auto", say("Those that look normal (Shapiro–Wilk)")))
    known = {pick.value for pick in picks}
    picks += [Pick(x, x) for x in values if x not in known and made.values]
    label = say("Predictors") if one.name == "features" and "target" in options else made.label
    label = say("Adjust for") if one.name == "features" and "risk_ratio" in options else label
    return replace(made, label=label, shape="checklist", picks=picks, values=values)


def typed_value(one: Parameter, texts: Sequence[str], keys: Sequence[str] = ()) -> Any:
    """As a study holds it; None for nothing. With `keys`, each text is a number for one."""
    if keys:
        return {
            key: _number(text) for key, text in zip(keys, texts, strict=True) if text.strip()
        } or None
    if _is_truth(one):
        truth = bool(texts) and texts[0] == "true"
        is_usual = truth == one.default or not (isinstance(one.default, bool) or any(texts))
        return None if is_usual else truth
    if one.name in SHARES and len(texts) == 1:
        with suppress(KararError):  # It may be a fraction, or several.
            texts = [f"{texts[0]}%" if _number(texts[0]) > 1 and "%" not in texts[0] else texts[0]]
    if one.repeats:
        items = (
            texts
            if one.column or one.name in _LISTED
            else [x for text in texts for x in text.splitlines()]
        )
        items = [item for item in items if item.strip()]
        items = ["auto"] if one.name == "mean" and "auto" in items else items
        if not items and one.name in ("features", "markers"):
            raise KararError("Choose at least one variable.")
        return items or None
    text = texts[0] if texts else ""
    text = re.sub(r" ?[:/] ?1$", "", text) if one.name == "odds" else text
    if not text.strip() or text == one.default:
        return None
    if one.takes in (int, float) and not one.form:
        return _number(text)
    if one.form:
        try:
            number = _number(text)
            return str(number) if one.form is forms.PROBABILITIES else number
        except KararError:
            return text.strip()
    return text


def typed_cuts(text: str) -> list[float]:
    """`40, 65`, `40; 65` and `18,5 25` are each two."""
    pieces = re.split(r",?[;\s]+", text.strip(" ,;"))
    # A comma parts them too, unless it can be the language's decimal or thousands mark.
    whole = r"-?\d+,\d+" if with_decimal_mark(".") == "," else r"-?\d{1,3}(,\d{3})+(\.\d+)?"
    cuts = [
        x for piece in pieces for x in ([piece] if re.fullmatch(whole, piece) else piece.split(","))
    ]
    try:
        return sorted({typed_number(cut) for cut in cuts if cut})
    except ValueError:
        raise KararError("Type the cut points with spaces between them, such as 40 65.") from None


def _number(text: str) -> float | int:
    try:
        number = float(f"{typed_number(text.strip().strip('%'))}e{-2 * ('%' in text)}")
    except ValueError:
        raise KararError("Type a number, such as {example}.", example=12.5) from None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
