import pytest

from karar.passes.reading import read


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        *((f"a{s}b{s}c\n1{s}x{s}2\n3{s}y{s}4\n", ["a", "b", "c"]) for s in ",;\t|"),
        ("a;b;c\n1,5;x;2,5\n3,5;y;4,5\n", ["a", "b", "c"]),
        ('"red, green, blue"\n"x, y, z"\n"u, v, w"\n', ["red, green, blue"]),
    ],
)
def test_a_mark_in_decimals_or_quotes_is_no_separator(text, columns, tmp_path):
    (path := tmp_path / "table.csv").write_text(text)
    assert read(path).columns == columns
