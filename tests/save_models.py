"""Save a model of each kind with its predictions, for later releases to load.

The format is the stored names of the fields of `Record`, of each `Model` and of each `Note`, which
`saved_models/format.json` lists. To change it:

1. Raise `VERSION` in `export/model_file.py`.
2. Give a new field a default, or migrate older files in `export/migration.py`, as they are read.
3. Run this script. Released versions' folders never change.
"""

import json
import warnings
from pathlib import Path

import polars as pl
from models import MODELS, fitted, table_for
from msgspec import inspect

import karar
from karar.export.completeness import digest
from karar.export.model_file import VERSION, note_kinds
from karar.learners.registry import class_of, kinds
from karar.learners.storage import Setting
from karar.records.record import Record

MESSAGES = ["free prize now", "see you at lunch", "PRIZE inside", "lunch is free today"]


def with_messages(table):
    return table.with_columns(message=pl.Series(MESSAGES).gather(pl.Series(range(len(table))) % 4))


def resealed(contents):
    """An edited file's text with a new digest, so that the checks behind the digest are reached."""
    return json.dumps(contents | {"digest": digest(contents)})


def stored_names():
    """Every tag and field that a model file can hold, as `tag.field`, or `.field` with no tag."""
    models = [class_of(kind)().model_type for kind in kinds()]
    schemas = [inspect.type_info(t) for t in (Setting, *(Record[model] for model in models))]
    names, seen = set(), set()
    while schemas:
        schema = schemas.pop()
        if isinstance(schema, inspect.StructType) and schema.cls not in seen:
            seen.add(schema.cls)
            names |= {f"{schema.tag or ''}.{field.encode_name}" for field in schema.fields}
            schemas += [field.type for field in schema.fields]
        schemas += getattr(schema, "types", [])
        schemas += filter(None, (getattr(schema, a, None) for a in ("item_type", "value_type")))
    for key, kind in note_kinds().items():
        names |= {f"note {key}.{name}" for name in ["", *kind.__annotations__]}
    return names


def main():
    folder = Path(__file__).parent / "saved_models" / f"v{VERSION}"
    folder.mkdir(parents=True)
    models = {name: fitted(name, *table_for(name, rows=200)) for name in MODELS}
    X, y = table_for("logistic", rows=200)
    crossed = [karar.interaction("colour", "owner")]
    descent = karar.Logistic(crossed, offset="x", event=0, solver=karar.GradientDescent(steps=5))
    models["descent"] = descent.fit(X, y)
    models["text"] = karar.NaiveBayes(terms=[karar.text("message")], priors={0: 0.9, 1: 0.1}).fit(
        with_messages(X), y
    )
    models["calibrated"] = karar.compare(X, y, models=[karar.QDA()], cost=3, prevalence=0.1).best
    models["imputed"] = karar.Logistic(missing="impute", imputations=3).fit(X, y)
    book = {"x": {"label": "Debt", "reason_code": "R1", "special": {-9: "Not asked"}}}
    coded = X.with_columns(x=pl.when(pl.int_range(pl.len()) % 5 == 0).then(-9).otherwise("x"))
    card = karar.Scorecard(codebook=book, grades=3, unseen="refer").fit(coded, y)
    models["graded"] = karar.calibrate(card, coded, mean=0.2)
    book = {
        "ratio": {"formula": "if(colour = warm, log(abs(x)), 1 / x)"},
        "band": {"formula": "cut(x, 0)"},
        "colour": {"recode": {"red": "warm"}},
    }
    models["derived"] = karar.Logistic(codebook=book).fit(X, y)
    rows = with_messages(table_for("logistic", seed=1, rows=24)[0])
    rows[0, "colour"] = "plaid"
    rows.write_csv(folder / "rows.csv")
    (folder.parent / "format.json").write_text(json.dumps(sorted(stored_names()), indent=0))
    for name, model in models.items():
        model.save(folder / f"{name}.json")
        model.decide(rows).write_csv(folder / f"{name}.csv")


if __name__ == "__main__":
    warnings.simplefilter("ignore", karar.Note)
    main()
