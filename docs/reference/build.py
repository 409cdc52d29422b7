"""Write api.md from the docstrings, and options.md from the analyses.

python docs/reference/build.py
"""

import inspect
import re
from collections import defaultdict
from pathlib import Path
from textwrap import fill

import karar
from karar.analyses.catalogue import ANALYSES
from karar.learners.registry import CLASSIFIERS
from karar.options.fields import REQUIRED

HERE = Path(__file__).parent
OPENING = """# The Python API

`build.py` makes this page from the docstrings. Every model is also a scikit-learn estimator. What
models share is described under the first that has it.
"""
OPTIONS_OPENING = """# Options

`build.py` makes this page from the analyses' own fields. Each option is a flag of
[the command line](cli.md), a key of a [study](study.md), and a field in [the app](app.md).
"""


def signature(name, function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def prose(item):
    """A docstring's text, and a line for each of its parameters."""
    text, _, parameters = (inspect.getdoc(item) or "").partition("Parameters\n----------\n")
    entries = [entry.strip().split("\n") for entry in re.split(r"\n(?=\S)", parameters) if entry]
    lines = []
    for first, *rest in entries:
        names, _, kind = first.partition(" : ")
        kind = "" if kind in ("bool", "float", "int", "str") and rest else kind
        lines.append(bullet(names, ". ".join(filter(None, [kind, " ".join(map(str.strip, rest))]))))
    return text.strip(), lines


def bullet(name, meaning):
    return fill(f"- `{name}`: {meaning}".rstrip(": "), 100, subsequent_indent="  ")


def members(model):
    """The line of each documented method and fitted attribute."""
    found = {}
    for name, member in inspect.getmembers(model):
        is_own = getattr(getattr(member, "fget", member), "__module__", "") or ""
        if name[0] == "_" or name in INTERNAL or not is_own.startswith("karar"):
            continue
        title = name if isinstance(member, property) else signature(name, member)
        summary = " ".join((inspect.getdoc(member) or "").split("\n\n")[0].split())
        found[name] = bullet(title, summary)
    return found


def entry(name, item, said=()):
    """Without the lines that are `said` already."""
    call = "" if name in ("KararError", "Note") else f"`{signature(f'karar.{name}', item)}`"
    text, lines = prose(item)
    own = "\n".join(line for line in lines if line not in said)
    return "\n\n".join(filter(None, [f"### {name}", fill(call, 100), text, own]))


def api_page():
    public = {name: getattr(karar, name) for name in karar.__all__ if name != "plot"}
    models = {name: item for name, item in public.items() if hasattr(item, "fit")}
    lines = {name: members(model) for name, model in models.items()}
    everywhere = set.intersection(*(set(v) for k, v in lines.items() if k != "Mixture"))
    shared = {line: "" for name, line in lines["QDA"].items() if name in everywhere}
    parts = [OPENING.strip(), "## Models", "### Every classifier", "\n".join(shared)]
    said = dict(shared)
    for name, model in models.items():
        own = [line for line in lines[name].values() if line not in said]
        alike = [f"`{key}`" for key, line in lines[name].items() if said.get(line)]
        parts += [entry(name, model, said), "It adds:", "\n".join(own)]
        parts += [fill(f"As above: {', '.join(alike)}.", 100)] if alike else []
        said = dict.fromkeys([*own, *prose(model)[1]], name) | said
    parts.append("## Functions and other classes")
    parts += [entry(name, item) for name, item in public.items() if name not in models]
    parts.append("## Plots")
    parts += [entry(f"plot.{name}", getattr(karar.plot, name)) for name in karar.plot.__all__]
    return "\n\n".join(filter(None, parts)) + "\n"


def option_line(one):
    takes = "|".join(map(str, one.choices)) or one.metavar or ""
    flag = f"--{'[no-]' * (one.default is True)}{one.name.replace('_', '-')} {takes}".strip()
    has_default = not isinstance(one.default, bool) and one.default not in (None, (), REQUIRED)
    meaning = one.help.replace("{models}", ", ".join(CLASSIFIERS))
    meaning += f" Default: {one.default}." if has_default else ""
    return bullet(one.metavar if one.positional else flag, meaning)


def options_page():
    """Each option stands once, under the commands that take it."""
    takers, groups = defaultdict(list), defaultdict(list)
    for kind, analysis in ANALYSES.items():
        for one in analysis.parameters().values():
            takers[option_line(one)].append(kind)
    for line, kinds in takers.items():
        groups[tuple(kinds)].append(line)
    parts = [OPTIONS_OPENING.strip()]
    for kind, analysis in ANALYSES.items():
        purpose = inspect.getdoc(analysis).split("\n\n")[0]
        parts += [f"## {kind}", purpose, "\n".join(groups.pop((kind,), []))]
    parts.append("## Options of several commands")
    for kinds in sorted(groups, key=len, reverse=True):
        parts += [f"**{', '.join(kinds)}**", "\n".join(groups[kinds])]
    return "\n\n".join(filter(None, parts)) + "\n"


PAGES = {HERE / "api.md": api_page, HERE / "options.md": options_page}
# What karar's own packages ask of a model.
INTERNAL = """by_row candidate check_record check_settings class_of dataset decide_by decider
default_candidates facts family fit_dataset fit_for_event fitted full_recipe
has_given_priors has_ledger learn model_type on_blocks opening recipe
resampling_notes sections settings target title training_data traits""".split()  # noqa: SIM905

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), "utf-8")
