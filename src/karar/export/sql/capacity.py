"""What an engine can take, by its manual. A query past a limit is refused before it is written."""

from dataclasses import dataclass

from karar.messages import KararError


@dataclass(frozen=True)
class Capacity:
    engine: str
    characters: int | None = None  # in a statement, comments included
    columns: int | None = None  # in one SELECT
    tables: int | None = None  # in one join
    operands: int | None = None  # names and constants in one SELECT's list

    def check_characters(self, count: int) -> None:
        if self.characters and count > self.characters:
            raise KararError(
                "The query has {count:,d} characters, and {engine} takes at most {limit:,d}. Fit "
                "fewer columns, levels or pairs, ask for no reasons, or score with "
                "`karar predict`.",
                count=count,
                engine=self.engine,
                limit=self.characters,
            )

    def check_columns(self, count: int) -> None:
        if self.columns and count > self.columns:
            raise KararError(
                "The query needs {count:,d} columns in one SELECT, and {engine} takes at most "
                "{limit:,d}. Fit fewer columns or terms, ask for no reasons, or score with "
                "`karar predict`.",
                count=count,
                engine=self.engine,
                limit=self.columns,
            )

    def check_tables(self, count: int) -> None:
        if self.tables and count > self.tables:
            raise KararError(
                "The query joins {count:,d} tables, three for each reason, and {engine} takes at "
                "most {limit:,d}. Ask for fewer with `reasons=`.",
                count=count,
                engine=self.engine,
                limit=self.tables,
            )

    def check_operands(self, count: int) -> None:
        if self.operands and count > self.operands:
            raise KararError(
                "The query has {count:,d} names and constants in one SELECT, and {engine} takes at "
                "most {limit:,d}. Fit fewer columns or levels, or score with `karar predict`.",
                count=count,
                engine=self.engine,
                limit=self.operands,
            )
