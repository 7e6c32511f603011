import pytest

from shipworthy.core.errors import InputError
from shipworthy.formats.folder import Folder
from shipworthy.formats.labelled import read_labelled
from shipworthy.formats.labels import LabelSource, Scheme


def read(folder, *texts, **scheme):
    for number, text in enumerate(texts):
        (folder / f"{number}.csv").write_text(text, "utf-8")
    return read_labelled(LabelSource(path="*.csv"), Folder(folder), Scheme(**scheme))


def test_the_majority_counts(tmp_path):
    text = "ID,Output,Label Ana,label_kim,label_lee\na,x,y,n,1\nb,x,y,n,\nc,x,,,\nd,x,,0.00,\n"
    assert [item.label for item in read(tmp_path, text)] == ["pass", None, None, "fail"]


def test_a_rater_column_tells_rows_apart(tmp_path):
    [item] = read(
        tmp_path, "id,rater,label\na,ana,1\na,kim,4\na,lee,5\n", range=(1, 5), threshold=4
    )
    assert (item.label, item.ratings["ana"]) == ("pass", ("fail", 1))


def test_one_id_with_another_output_is_another_item(tmp_path):
    head = "id,output,label\n"
    items = read(tmp_path, f"{head}a,old,y\n", f"{head}a,new,n\n", f"{head}a, old ,y\n")
    assert [item.id for item in items] == ["a", "a#2"]
    assert {item.row["output"]: len(item.ratings) for item in items} == {"old": 2, "new": 1}


def test_an_apostrophe_in_other_peoples_files_stays(tmp_path):
    assert read(tmp_path, "id,output,label\na,'=1,y\n")[0].row["output"] == "'=1"


@pytest.mark.parametrize(
    ("text", "scheme", "message"),
    [
        ("id,label\na,y\nb,SECRET\n", {}, "0.csv:3: label: is not a label. Write pass or fail"),
        ("id,label\na,2\n", {}, "0.csv:2: label: is not a label"),
        ("id,label\na,pass\n", {"pairwise": True}, "Write A, B or tie"),
        ("id,label\na,0\n", {"range": (1, 5)}, "a number from 1 to 5"),
        ("id,label\na,y\na,n\n", {}, "0.csv:3: label: differs from an earlier label"),
        ("id,verdict\na,y\n", {}, "0.csv: has no column of labels"),
    ],
)
def test_mistakes_name_the_file_and_row(tmp_path, text, scheme, message):
    with pytest.raises(InputError, match=message) as raised:
        read(tmp_path, text, **scheme)
    assert "SECRET" not in str(raised.value)


def test_composed_and_decomposed_accents_are_one_output(tmp_path):
    texts = [f"id,output,label\na,{output},y\n" for output in ("caf\u00e9", "cafe\u0301")]
    assert len({read(tmp_path, text)[0].hash for text in texts}) == len(read(tmp_path, *texts)) == 1
