"""`karar inspect`."""

from karar.cli.output import AsJson, print_json
from karar.cli.table_options import ColumnOptions, Data, TableOptions, training_table
from karar.messages import say


def inspect(
    data: Data, table: TableOptions, columns: ColumnOptions, as_json: AsJson = False
) -> None:
    """Show how a file is read, and each column's kind, gaps and levels."""
    from dataclasses import asdict

    from karar.messages.document import Document
    from karar.tables.overview import columns_section, overview

    read = training_table(data, table, columns)
    found = [overview(read.whole[name], role) for name, role in read.roles.items()]
    if as_json:
        print_json({**asdict(read.form), "rows": read.whole.height, "columns": found})
        return
    title = say("Rows: {rows}. Columns: {columns}.", rows=read.whole.height, columns=len(found))
    print(Document(title, [*read.form.sections(), columns_section(found)]))
