import json

import pytest

import karar

TEXT = """n;age;Home region;opened;share;quarter
0;30;North;15.01.2024;0,5;2024-Q1
1;65;South;31.03.2024;1,5;2024-Q1
2;70;Trinidad and Tobago;01.04.2024;2,5;2024-Q2
3;;north;31.12.2024;;2024-Q4
4;999;İzmir;01.01.2025;1500;2025-Q1
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT, "utf-8")
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age >= 65", [1, 2]),
        ("age<65", [0]),
        ("age != 30", [1, 2]),
        ("age is missing", [3, 4]),
        ("home_region == NORTH", [0, 3]),
        ("Home region = izmir", [4]),
        ("Home region = 'Trinidad and Tobago'", [2]),
        ("Home region not in (North, Trinidad and Tobago)", [1, 4]),
        ("share in (0,5; 2.5)", [0, 2]),
        ("age = 30 or age > 60 and share > 2", [0, 2]),
        (["age is not missing", "n > 0"], [1, 2]),
        ("opened <= 2024-03", [0, 1]),
        ("opened = 2024", [0, 1, 2, 3]),
        ("opened > 31.12.2024", [4]),
        ("quarter >= 2024-Q2 and quarter <= 2024", [2, 3]),
    ],
)
@pytest.mark.parametrize("reader", [karar.read, karar.scan])
def test_conditions(path, where, rows, reader):
    assert reader(path, where=where, missing_codes={"age": [999]})["n"].to_list() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("age", "condition is needed"),
        ("age > 1 and", "ends too soon"),
        ("1 < age < 5", "cannot read"),
        ("print('x')", "no function"),
        ("age in (" + "'a', " * 99, "cannot read"),
        ("age > 1x", "plain one"),
        ("share > 1.500", "thousands mark"),
        ("agee > 1", "agee"),
        ("Home region != Nort", "No row has 'Nort'"),
        ("Home region > North", "no order"),
        ("opened > 01/02/2024", "holds dates"),
        ("age > 5000", "No row meets"),
    ],
)
def test_mistakes_are_named(path, where, message):
    with pytest.raises(karar.KararError, match=message):
        karar.read(path, where=where)


@pytest.mark.parametrize("streaming", [[], ["--stream"]])
def test_a_condition_may_name_a_column_that_is_only_carried(
    cli, examples, german, tmp_path, streaming
):
    data, model = examples / "german_credit.csv", tmp_path / "m.json"
    where = ["--where", "age > 50", *streaming, "--json"]
    fitted = cli("fit", data, "--target", "risk", "--features", "amount", "-o", model, *where)
    older = german.filter(german["age"] > 50)
    assert json.loads(fitted.stdout)["rows"] == len(older)
    assert "age > 50" in str(karar.load(model).summary())
    scored = json.loads(cli("predict", model, data, *where).stdout)
    assert [row["amount"] for row in scored] == older["amount"].to_list()
