from typing import Annotated

import typer

from karar.cli.model_options import ModelPath
from karar.cli.output import AsJson, print_json
from karar.cli.saved_models import rows_for
from karar.cli.table_options import Data, TableOptions
from karar.messages.options import DoesNotApply


def predict(
    model_path: ModelPath,
    data: Data,
    *,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .xlsx or .parquet file."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="Use this instead of the model's own.")
    ] = None,
    table: TableOptions,
    as_json: AsJson = False,
) -> None:
    """Score new rows: the input's columns, then the prediction and each class's probability."""
    from karar.learners.storage import load
    from karar.tables.writing import beside, check_table_output, write

    if as_json and output:
        raise DoesNotApply(option="--json", setting="--output")
    check_table_output(output, [data, model_path])
    model = load(model_path)
    if threshold is not None:
        if not hasattr(model, "threshold"):
            raise DoesNotApply(option="--threshold", setting=model.kind)
        model.threshold = threshold
    rows = rows_for(model, data, table)
    scored = beside(rows.frame, model.decide(rows.frame))
    if as_json:
        print_json(scored)
    else:
        write([scored], output, like=rows.form)
