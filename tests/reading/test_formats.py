"""Text, workbooks, JSON and frames: what each can hold, and how each can be damaged."""

import datetime
import decimal
import gzip
import json

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tiebreak as tb
from tiebreak.tables.reading import sheet
from tiebreak.tables.reading.formats import workbooks

HEAD = "case,rater,decision,note\n"
ROWS = [["case", "ann", "bob", "note"], ["c1", 1, 0, "x"], ["c2", 0, 0, "y"], ["c3", 1, 1, "z"]]
SMALL = {"case": ["c1", "c1", "c2"], "rater": ["a", "b", "a"], "decision": [1, 0, 1]}
READ = {("c1", "a"): 1, ("c1", "b"): 0, ("c2", "a"): 1}


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ('1,a,1,"so\n2,a,0,x\n', 2),
        ('1,a,1,x\n2,a,0,"so\n3,a,0,x\n4,a,0,"and so\n', 3),
        ('1,a,1,"two\nlines"\n2,a,0,"so\n3,a,0,x\n4,a,0,a gap of 5"\n', 4),
        ('1,a,1,ditto\n2,a,0,"\n3,a,0,"\n', 3),
        ("1,a,1,x\n" * 200 + '2,a,0,"so\n3,a,0,x', 202),
        ('1,a,1,x\n"2,a,0,x\n3,a,0,"fine"\n', 3),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stray_quote_is_refused_by_its_line(read, body, line, end):
    with pytest.raises(tb.InputError, match=f"line {line}: a quote"):
        read((HEAD + body).replace("\n", end))


@pytest.mark.parametrize(
    "note", ['a 5" gap', '"Jaws" is good', '"a ""b"", c"', '"one\ntwo, three, four, five"', '""']
)
def test_quotes_that_lose_nothing(read, note):
    assert len(read(f"{HEAD}1,a,1,{note}\n2,a,0,{note}\n3,a,1,x").case) == 3


def test_uneven_rows_keep_their_order_and_numbers(read):
    rows = "".join(f"{i},a,{i % 2}{[',x', '', ',,'][i % 3]}\n" for i in range(3000))
    assert read(HEAD + rows).decision.tolist() == [0, 1] * 1500
    with pytest.raises(tb.InputError, match=r"row 3002.*'eh'"):
        read(HEAD + rows + "7,b,eh")


def test_a_very_long_cell(read):
    assert len(read(f"{HEAD}1,a,1,x\n2,a,0,{'x' * 3_000_000}\n3,a,1,x\n").case) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "UTF8", "latin-1", "utf_16_le", "mac_roman"])
def test_any_name_of_an_encoding(read, encoding):
    text = "case,rater,decision\n1,Zoë,1\n"
    assert list(read(text.encode(encoding), encoding=encoding).raters) == ["Zoë"]


def test_utf_8_is_never_taken_for_windows_text(read):
    assert list(read("case,rater,decision\n1,Đạt – ❤️\u200b,1\n").raters) == ["Đạt – ❤️"]


@pytest.mark.parametrize(
    "text", ["c1,a,1\nc1,b,0\nc2,a,1\nc2,b,1\n", "x,.2,.7\ny,.4,.1\nz,.3,.9\n"]
)
def test_no_header(read, text):
    with pytest.raises(tb.InputError, match="no header: row 1"):
        read(text)


@pytest.mark.parametrize("word", ["image", "id", "truth", "judge", "total", "label"])
@pytest.mark.parametrize("row", [0, 5, 19])
def test_a_word_in_a_list_of_words_is_a_case(read, panel, word, row):
    table = panel(cases=20).rename({f"s{row}": word}).rename_axis("word")
    assert len(read(table.to_csv()).case) == 80


def workbook(path, cells=(), rows=ROWS):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address, value in dict(cells).items():
        book.active[address] = value
    book.save(path)
    return book


@pytest.mark.parametrize("value", ["#REF!", "#DIV/0!", "#N/A", "=B2"])
@pytest.mark.parametrize("address", ["C3", "A4"])
def test_an_error_or_an_uncalculated_formula_is_refused_by_its_address(tmp_path, address, value):
    workbook(path := tmp_path / "t.xlsx", {address: value})
    with pytest.raises(tb.InputError, match=f"cell {address}.*({value}|no stored value)"):
        tb.read_ratings(path)
    workbook(path, {"D2": value})
    assert len(tb.read_ratings(path).case) == 6


def test_a_raters_column_of_nothing_but_errors(tmp_path):
    workbook(path := tmp_path / "t.xlsx", {f"C{row}": "=B2" for row in (2, 3, 4)})
    with pytest.raises(tb.InputError, match=r"cell C2.*no stored value"):
        tb.read_ratings(path)


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    book = workbook(path := tmp_path / "t.xlsx")
    hidden = book.create_sheet("ratings", 0)
    hidden.sheet_state = "hidden"
    for row in (["case", "rater", "decision"], ["old", "zed", 1]):
        hidden.append(row)
    book.active = 1
    book.save(path)
    assert list(tb.read_ratings(path).raters) == ["ann", "bob"]
    assert list(tb.read_ratings(path, sheet="ratings").raters) == ["zed"]


@pytest.mark.parametrize("address", ["Z1048576", "XFD1048576", "XFD2", "B900000"])
def test_a_far_stray_cell_never_reaches_the_reader(tmp_path, address):
    from python_calamine import load_workbook

    workbook(path := tmp_path / "t.xlsx", {address: "x"})
    (mended := tmp_path / "mended.xlsx").write_bytes(workbooks._mended(path.read_bytes()))
    assert load_workbook(mended).get_sheet_by_index(0, load_merged_cells=False).end == (3, 3)
    assert len(tb.read_ratings(path).case) == 6


def test_rows_of_data_below_a_gap_are_read(tmp_path):
    workbook(path := tmp_path / "t.xlsx", {"A20000": "c4", "B20000": 1})
    assert len(tb.read_ratings(path).case) == 7


ODD_COLUMNS = {
    "list": [[1], [2, 3], []],
    "struct": [{"a": [1], "b": 2}] * 3,
    "bytes": [b"\xff"] * 3,
    "decimal": [decimal.Decimal("1.5")] * 3,
    "span": [datetime.timedelta(1)] * 3,
    "zoned": [datetime.datetime(2024, 3, 1, tzinfo=datetime.UTC)] * 3,
    "nothing": [None] * 3,
}


def test_unused_columns_of_any_type(tmp_path, answers):
    table = pa.table(SMALL | ODD_COLUMNS)
    table = table.append_column("map", pa.array([[("k", 1)]] * 3, pa.map_(pa.string(), pa.int8())))
    pq.write_table(table, tmp_path / "t.parquet")
    frame = pd.DataFrame(SMALL | ODD_COLUMNS).assign(
        complex=1j,
        mixed=[1, "a", {2}],
        period=pd.period_range("2024-01", periods=3, freq="M"),
        bins=pd.cut([1, 2, 3], 2),
        sparse=pd.arrays.SparseArray([0, 0, 1]),
        half=pd.array([0.5] * 3, "float16"),
        undecodable=pd.Series(["\udc80"] * 3, dtype=object),
    )
    for source in (table, tmp_path / "t.parquet", frame, pl.DataFrame(SMALL | ODD_COLUMNS)):
        assert answers(tb.read_ratings(source)) == READ
    with pytest.raises(tb.InputError, match=r"column 'list'.*nested"):
        tb.read_ratings(table, case="list")


def test_polars_categories(answers):
    frame = pl.DataFrame(SMALL).cast({"rater": pl.Categorical, "decision": pl.Boolean})
    assert answers(tb.read_ratings(frame)) == READ


def test_a_folder_of_parquet_files(tmp_path, answers):
    pd.DataFrame(SMALL).to_parquet(tmp_path / "t", partition_cols=["rater"], index=False)
    (tmp_path / "t" / "_SUCCESS").touch()
    assert answers(tb.read_ratings(tmp_path / "t")) == READ
    (tmp_path / "none").mkdir()
    with pytest.raises(tb.InputError, match="no Parquet file"):
        tb.read_ratings(tmp_path / "none")


def test_an_index_stored_in_parquet(tmp_path):
    pd.DataFrame({"ann": [1, 0]}, pd.RangeIndex(5, 7, name="case")).to_parquet(tmp_path / "t")
    assert list(tb.read_ratings(tmp_path / "t").cases.index) == ["5", "6"]


def test_json(read, answers):
    records = pd.DataFrame(SMALL).to_dict("records")
    records[1] |= {"decision": "no", "extra": {"deep": [1, 2]}}
    lines = "\r\n\r\n".join(map(json.dumps, records))
    for text in (
        lines,
        f"```json\n{json.dumps(records, indent=1)}\n```",
        json.dumps({"n": 3, "data": records}),
    ):
        assert answers(read(gzip.compress(text.encode("utf-8-sig")))) == READ


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"case": 1}\n{"case": \n', "line 2 is not valid JSON"),
        ('[{"case": 1},\n{"case" 2}]', "not valid JSON.*line 2"),
        ('{"case": 1}\n[2]\n', "line 2 is not a record"),
        ('{"case": {"0": 1}, "ann": {"0": 1}}', "not a list of records"),
        ('[{"case": 1, "rater": "a", "label": [1, 0]}]', "record 1, field 'label'.*list"),
        ("[]", "is empty"),
        (gzip.compress(b"case,ann\n1,1\n" * 9, mtime=0)[:-9], "cannot read"),
    ],
)
def test_damaged_json_and_gzip(read, content, message):
    with pytest.raises(tb.InputError, match=message):
        read(content)


def test_a_tilde_in_every_path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    texts = {"r": "case,ann\n1,1\n", "c": "case,truth\n1,1\n", "p": "rater,role\nann,senior\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    ratings = tb.read_ratings("~/r", "~/c", roles="~/p")
    assert ratings.sources == tuple(tmp_path / name for name in texts)


def test_uneven_rows_below_a_cell_of_several_lines(read):
    """Arrow's docs call the number of a row that it sets aside "physical". It counts records."""
    ratings = read(HEAD + '1,a,1,"x\ny\nz"\n2,a,0\n3,a,1,x\n4,a,0\n5,a,1,x\n')
    assert ratings.case.tolist() == [0, 1, 2, 3, 4]


def test_a_column_of_too_much_text_blocks_only_if_it_is_used(monkeypatch, answers):
    monkeypatch.setattr(sheet, "MAX_COLUMN_BYTES", 200)
    table = pa.table(SMALL | {"text": pa.chunked_array([["x" * 100] * 2, ["y" * 100]])})
    assert answers(tb.read_ratings(table)) == READ
    with pytest.raises(tb.InputError, match=r"column 'text'.*2 GB"):
        tb.read_ratings(table, case="text")


@pytest.mark.parametrize(("strays", "is_read"), [(9, False), (10, True)])
def test_many_cells_far_to_the_right_are_part_of_the_table(tmp_path, strays, is_read):
    rows = [["case", "ann", "bob"], *([f"c{i}", i % 2, i % 2] for i in range(12))]
    far = {"AAB1": "site"} | {f"AAB{row}": "north" for row in range(2, strays + 1)}
    workbook(path := tmp_path / "t.xlsx", far, rows)
    assert ("site" in tb.read_ratings(path).cases) == is_read
