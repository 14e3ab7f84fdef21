import io
import json

import pytest
from django.core.management import CommandError, call_command


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def audited(tmp_path, column, *keys):
    rows = "".join(f"0.9;1;{key}\n" for key in keys)
    (tmp_path / "t.csv").write_text(f"p;label;{column}\n{rows}", "utf-8")
    return json.loads(command("audit_table", tmp_path / "t.csv", "--json"))


def test_a_bare_table_is_read_as_people_save_it(tmp_path):
    rows = "Score;Truth;Weight\n90%;Yes;3\n0,8;No;1\n0,1;yes;6\n0,1;N;90\n0,4;;\n0,9;No;0\n"
    (tmp_path / "t.csv").write_text(rows, "utf-16")
    columns = ["--p-column", "score", "--label-column", "Truth"]
    printed = command("audit_table", tmp_path / "t.csv", *columns, "--report", tmp_path / "r.html")
    assert "4 of 6 pairs have a label" in printed
    assert "0.750 (" in printed
    assert "0.333 (" in printed
    assert "Score for p" in (tmp_path / "r.html").read_text("utf-8")


def test_letter_case_splits_no_stratum_or_question_of_a_bare_table(tmp_path):
    rows = "p,label,stratum,question\n.9,1,high,ice\n.8,0,high,ice\n.7,1,{},{}\n.1,0,low,ice\n"
    printed = []
    for spelt in [("high", "ice"), ("HIGH", "Ice")]:
        (tmp_path / "t.csv").write_text(rows.format(*spelt))
        printed.append(command("audit_table", tmp_path / "t.csv"))
    assert printed[0] == printed[1] and "0.667 (" in printed[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p,label\n0.2,1\n1.7,0\n", "row 3.*not a probability"),
        ("p,label\n0.2,1\n,0\n", "row 3.*missing"),
        ("p,label\n0.2,maybe\n", "row 2.*not yes or no"),
        ("p,label,weight\n0.2,1,\n", "row 2.*not a weight"),
        ("p,label,stratum\n0.2,1,a\n0.2,1,\n", "row 3.*missing"),
        ("p,label,stratum_size\n0.2,1,NA\n", "row 2.*missing"),
        ("p,label,id\n0.2,1,1.23E+11\n", "row 2.*a spreadsheet has rounded"),
        ("p,weight\n0.2,1\n", "label"),
        ("p,label\n", "no rows"),
        ("p,label,question\n" + "".join(f"0.2,1,q{n}\n" for n in range(201)), "limit is 200"),
    ],
    ids=range(10),
)
def test_a_bad_table_is_refused_with_its_row_and_cause(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text(rows)
    with pytest.raises(CommandError, match=message):
        command("audit_table", tmp_path / "t.csv")


@pytest.mark.parametrize("column", ["stratum", "question"])
@pytest.mark.parametrize(
    ("name", "slip"),
    [
        ("low", "low."),
        ("low", "'Low"),
        ("very low", "very_low"),
        ("a b", "a  b"),
        ("1", "1.0"),
        ("a", "ａ"),
    ],
)
def test_a_slip_in_a_name_is_refused_with_both_spellings(tmp_path, column, name, slip):
    with pytest.raises(CommandError, match=f"row 4.*“{slip}” is nearly the same as “{name}”"):
        audited(tmp_path, column, name, name, slip)


def test_signs_brackets_and_decimal_points_tell_names_apart(tmp_path):
    names = ["<0.5", ">0.5", "-1", "1", "10", "1.5", "15", "1-5", ".5", "5", "a-", "a", "[0", "(0"]
    assert list(audited(tmp_path, "question", *names)["questions"]) == names


def test_a_cluster_is_the_same_with_a_data_frames_decimal(tmp_path):
    assert audited(tmp_path, "cluster", "12", "12.0", "13")["inputs"]["narratives"] == 2


def test_a_bad_probability_is_not_also_called_missing(tmp_path):
    (tmp_path / "t.csv").write_text("p,label\n1.7,0\n")
    with pytest.raises(CommandError) as refusal:
        command("audit_table", tmp_path / "t.csv")
    assert str(refusal.value).count("row 2") == 1


def test_strata_of_one_row_are_collapsed_before_the_limit_counts_them(tmp_path):
    assert audited(tmp_path, "stratum", *range(5001))["overall"]["design"]["labels"] == 5001
    with pytest.raises(CommandError, match="at most 2,000"):
        audited(tmp_path, "stratum", *[*range(2001)] * 2)
