"""Changes to a study, which is the plain data of its file."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from karar.analyses.catalogue import ANALYSES
from karar.analyses.parts.tables import TableOptions
from karar.app.orders import Entry, entries_of, files_of, models_of, options_of
from karar.messages import KararError
from karar.messages.options import check_positive
from karar.options.fields import REQUIRED, FileRole, Topic
from karar.options.text_forms import as_list
from karar.records.policy import CUT_OFF_RULES

Contents = dict[str, Any]

_CUT_OFF_RULES = ("threshold", *CUT_OFF_RULES)
# The options that say something of a feature, and so go when it does.
_BY_FEATURE = (
    "per",
    "at",
    "reference",
    "cuts",
    "level_groups",
    "merge",
    "trend",
    "direction",
    "cut_off",
)
_OF_FEATURES = ("spline", "poly", "rbf", "interaction", "random_intercept", "force_in", "mean")


def analysis_in(study: Contents, name: str) -> Entry:
    """With its options under their own names."""
    if (entry := entries_of(study).get(name)) is None:
        raise KararError("The study no longer has an analysis {name!r}.", name=name)
    options = options_of(entry)
    for key in entry.keys() - options.keys() - {"name", "kind"}:
        del entry[key]
    entry.update(options)
    return entry


def value_in(entry: Entry, option: str) -> Any:
    """As the analysis would take it; None if it is not given."""
    given = options_of(entry).get(option)
    return None if given is None else ANALYSES[entry["kind"]].parameters()[option].value_of(given)


def set_option(study: Contents, name: str | None, option: str, value: Any) -> None:
    """Of an analysis, or of the study's own table. None takes it away."""
    entry = study if name is None else analysis_in(study, name)
    if option in ("points", "odds", "pdo") and "min_points" in entry and entry["kind"] == "fit":
        entry["min_points"] = _on_new_scale(entry, option, value)
    one = (TableOptions if name is None else ANALYSES[entry["kind"]]).parameters()[option]
    if value is None and one.default is REQUIRED and option != "data":
        raise KararError("This cannot be left empty.")
    if value is None:
        entry.pop(option, None)
        return
    one.value_of(value)
    if entry.get(option) == value:
        return
    entry[option] = value
    if option in _CUT_OFF_RULES and entry["kind"] != "roc":
        for rival in {*_CUT_OFF_RULES} - {option}:
            entry.pop(rival, None)
    elif option in ("target", "by") and entry["kind"] != "evaluate":
        entry.pop("event", None)
        _forget_features(entry, lambda column: column == value)
    elif option in ("features", "markers"):
        entry.pop("exclude", None)
        crude = (
            [name for name in value_in(entry, "crude") or () if name not in value]
            if "crude" in entry
            else []
        )
        _forget_features(entry, lambda column: column not in (*value, *crude))
        if "crude" in entry:
            set_option(study, name, "crude", crude or None)
    elif option == "shrink":
        entry.setdefault("bootstrap", 200)


def _on_new_scale(entry: Entry, option: str, value: Any) -> int:
    """The cut-off in points that stands for the same risk, so that the policy does not change."""
    from karar.models.scorecard.scale import Scale

    usual = {key: ANALYSES["fit"].parameters()[key].default for key in ("points", "odds", "pdo")}
    old = {key: entry.get(key, default) for key, default in usual.items()}
    new = old | {option: usual[option] if value is None else value}
    for scale in (old, new):
        for key in ("odds", "pdo"):
            check_positive(key, scale[key])
    return Scale(**new).same_cut_off(Scale(**old), entry["min_points"])


def _forget_features(entry: Entry, is_gone: Any) -> None:
    for option in [
        key for key in entry if key in (*_BY_FEATURE, *_OF_FEATURES, "features", "markers")
    ]:
        value = value_in(entry, option)
        if option in _BY_FEATURE:
            gone = [column for column in value if is_gone(column)]
            given = entry[option]
            kept: Any = (
                {k: v for k, v in given.items() if k not in gone}
                if isinstance(given, dict)
                else [
                    text
                    for text in as_list(given)
                    if not any(text.startswith(f"{c}=") for c in gone)
                ]
            )
        else:
            kept = [text for text in value if not _names_one(text, is_gone)]
        entry[option] = kept
        if not kept:
            del entry[option]


def _names_one(text: str, is_gone: Any) -> bool:
    """A term is a column's name, or lists several, perhaps with a size after a colon."""
    names, colon, size = text.rpartition(":")
    listed = (names if colon and size.isdecimal() else text).split(",")
    readings = [any(map(is_gone, listed)), is_gone(text)]
    return text != "all" and (all(readings) if is_gone("") else any(readings))


def drop_options(study: Contents, name: str, options: Collection[str]) -> None:
    entry = analysis_in(study, name)
    for option in options:
        entry.pop(option, None)


def set_for_column(study: Contents, name: str, option: str, column: str, value: Any) -> None:
    """In an option that has a value for each of some columns."""
    values = {**(value_in(analysis_in(study, name), option) or {}), column: value}
    set_option(study, name, option, {c: x for c, x in values.items() if x is not None} or None)


def add_analysis(study: Contents, entry: Entry, after: str | None = None) -> str:
    """Under its name, or the next that is free."""
    taken, wanted = entries_of(study), entry["name"]
    names = (f"{wanted} {k}" if k > 1 else wanted for k in range(1, len(taken) + 2))
    entry = {**entry, "name": next(name for name in names if name not in taken)}
    at = len(taken) if after is None else list(taken).index(after) + 1
    if after is None and entry["kind"] == "describe":  # A paper opens with its Table 1.
        at = next((k for k, one in enumerate(taken.values()) if one.get("kind") != "describe"), at)
    study.setdefault("analysis", []).insert(at, entry)
    return str(entry["name"])


def rename_analysis(study: Contents, name: str, new: str) -> None:
    if not new or (new != name and new in entries_of(study)):
        raise KararError("Give it a name that no other analysis has.")
    _replace_files(study, name, new, FileRole.MODEL)
    analysis_in(study, name)["name"] = new


def delete_analysis(study: Contents, name: str) -> None:
    entry = analysis_in(study, name)
    if users := [other for other, one in entries_of(study).items() if name in models_of(one)]:
        raise KararError("Its model is used by {names!r}. Delete that first.", names=users)
    study["analysis"] = [other for other in study["analysis"] if other is not entry]
    if not study["analysis"]:
        del study["analysis"]


def replace_file(study: Contents, old: str, new: str) -> None:
    _replace_files(study, old, new, FileRole.DATA, FileRole.INPUT, FileRole.MODEL)


def _replace_files(study: Contents, old: str, new: str, *roles: FileRole) -> None:
    owners: list[tuple[Any, Entry]] = [(TableOptions, study)]
    owners += [
        (ANALYSES[e["kind"]], analysis_in(study, n))
        for n, e in entries_of(study).items()
        if e.get("kind") in ANALYSES
    ]
    for owner, entry in owners:
        for option, role, path in list(files_of(owner, entry)):
            if path == old and role in roles:
                value = entry[option]
                entry[option] = (
                    [new if x == old else x for x in value] if isinstance(value, list) else new
                )


def codebook_of(study: Contents) -> dict[str, dict[str, Any]]:
    """The entries that the study states itself, which overrule any workbook's."""
    last = as_list(study.get("codebook", []))[-1:]
    return last[0] if last and isinstance(last[0], dict) else {}


def set_entry(owner: Contents, column: str, **fields: Any) -> None:
    """In the codebook of a study or of an analysis. None takes a field away."""
    book, layers = codebook_of(owner), as_list(owner.get("codebook", []))
    entry = {key: x for key, x in {**book.get(column, {}), **fields}.items() if x is not None}
    book = {name: x for name, x in {**book, column: entry}.items() if x}
    layers = [
        *(layers[:-1] if layers and isinstance(layers[-1], dict) else layers),
        *filter(None, [book]),
    ]
    owner["codebook"] = layers[0] if len(layers) == 1 else layers
    if not layers:
        del owner["codebook"]


def follow_labels(
    study: Contents, column: str, old: Mapping[str, Any], new: Mapping[str, str]
) -> None:
    """The event and the reference level stay the same cases when a column's recode changes."""
    raw = {str(label): str(value) for value, label in old.items()}

    def relabelled(level: Any) -> str | None:
        value = raw.get(str(level), str(level))
        return new.get(value, value) or None

    for name, entry in entries_of(study).items():
        if entry.get("kind") not in ANALYSES or "data" in entry:
            continue
        options = options_of(entry)
        if options.get("target") == column and "event" in options:
            set_option(study, name, "event", relabelled(options["event"]))
        if column in (references := value_in(entry, "reference") or {}):
            set_for_column(study, name, "reference", column, relabelled(references[column]))


def forget_column(study: Contents, column: str) -> None:
    set_entry(study, column, **dict.fromkeys(codebook_of(study).get(column, ())))


def answer(study: Contents, name: str | None, choice: Mapping[str, Any]) -> None:
    """What is said of the study's own table holds for all its analyses."""
    from karar.columns.codebook import as_codebook

    entry = study if name is None else analysis_in(study, name)
    owner = entry if "data" in entry else study
    for column, stated in as_codebook(choice["codebook"]).columns.items():
        known = as_codebook({column: codebook_of(owner).get(column, {})})[column]
        set_entry(owner, column, **msgspec.to_builtins(known.amended_by(stated), str_keys=True))
    for option, value in choice["options"].items():
        one = TableOptions.parameters().get(option)
        is_shared = owner is study and one is not None and one.group is Topic.READING
        set_option(study, None if is_shared else name, option, value)
