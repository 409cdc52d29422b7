from typing import Annotated, Literal

import typer

from karar.cli.model_options import ModelPath

DialectName = Literal[
    "postgres", "duckdb", "sqlite", "mysql", "tsql", "oracle", "bigquery", "snowflake", "databricks"
]


def sql(
    model_path: ModelPath,
    *,
    table: Annotated[str, typer.Option(metavar="NAME", help="The table, or schema.table.")],
    dialect: Annotated[DialectName, typer.Option(help="The database.")] = "postgres",
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the query here.")
    ] = None,
) -> None:
    """Write a model as one SELECT that scores a table in the database."""
    from karar.learners.sql import to_sql
    from karar.learners.storage import load
    from karar.tables.atomic import check_output, replacing

    check_output(output, [model_path])
    query = to_sql(load(model_path), table, dialect)
    if output is None:
        print(query)
        return
    with replacing(output) as draft:
        draft.write_bytes(f"{query}\n".encode())
