import pickle
import re

import numpy as np
import pytest

import basilar as bs

HZ, LEFT, RIGHT = [250, 1000, 1500, 8000], [-5, 12.5, 30, 70], [0, 10, 20, 45]
BOTH = bs.Audiogram(HZ, left=LEFT, right=RIGHT)
DOWN = "frequency,left,right\n250,-5,0\n1000,12.5,10\n1500,30,20\n8000,70,45\n"
ACROSS = "ear,250,1000,1500,8000\nleft,-5,12.5,30,70\nright,0,10,20,45\n"
LONG = "ear,hz,db\n" + "".join(
    f"{ear},{hz},{db}\n"
    for ear, losses in (("R", RIGHT), ("L", LEFT))
    for hz, db in zip(HZ, losses, strict=True)
)
SAVED_AS = {
    "clean": lambda text: text,
    "marked": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(",", "\t"),
    "european": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted": lambda text: text.replace("12.5", '"12,5"').replace("1500", '"1,500"'),
    "spaced": lambda text: text.replace(",", " , "),
    "blank": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "padded": lambda text: "," + text.replace("\n", ",,\n,"),
    "upper": str.upper,
    "titled": lambda text: f"sep=,\nVisit 2\nAge,67\n\n{text}# 1,2\nEnd of test",
    "units": lambda text: text.replace("1500", "1.5k").replace("250", "250 Hz"),
    "minus": lambda text: text.replace("-5", "\N{MINUS SIGN}5 dB HL"),
}


@pytest.fixture
def load(tmp_path):
    def read(text, *ear):
        path = tmp_path / "ears.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return bs.Audiogram.load(path, *ear)

    return read


def test_ways_to_give_one():
    assert bs.Audiogram(dict(zip(HZ[::-1], LEFT[::-1], strict=True))) == BOTH.left
    assert bs.Audiogram(np.array(HZ), [LEFT, RIGHT]) == BOTH != BOTH.right
    assert bs.Audiogram(HZ, 40).db.tolist() == [40] * 4
    assert bs.Audiogram([500, 1000, 2000, 4000], [10, None, 30, np.nan]).db.tolist() == [
        10,
        20,
        30,
        30,
    ]
    assert eval(repr(BOTH), vars(bs)) == pickle.loads(pickle.dumps(BOTH)) == BOTH


@pytest.mark.parametrize(
    ("hz", "db", "cause"),
    [
        ([], [], "no frequencies"),
        ([500, 1000], [1, 2, 3, 4], "2 frequencies but 4"),
        ([500, 500], [1, 2], "500 Hz twice"),
        ([0.5, 1], [1, 2], "in Hz must be from 20"),
        ([500, np.nan], [1, 2], "in Hz must be from 20"),
        ([500, 1000], [1, 999], "at 1000 Hz, in dB HL, must be from -30 to 130"),
        ([500, 1000], [1, np.inf], "dB HL"),
        ([500, 1000], [None, None], "no losses"),
        ([500, 1000, 2000], np.ones((3, 2)), r"\(2, frequencies\)"),
    ],
)
def test_bad_values_are_refused(hz, db, cause):
    with pytest.raises(ValueError, match=cause):
        bs.Audiogram(hz, db)


@pytest.mark.parametrize("text", [DOWN, ACROSS, LONG], ids=["down", "across", "long"])
@pytest.mark.parametrize("saved", SAVED_AS)
def test_csv_as_people_save_it(text, saved, load):
    assert load(SAVED_AS[saved](text)) == BOTH


@pytest.mark.parametrize(
    "text",
    [
        "500,10\n2000,40",
        "500,2000\n10,40",
        "0,5;10\n1;\n2;40",
        "500;10\n2.000;40",
        "kHz,dB HL\n0.5,10\n2,40",
        "f,value\n2000,40\n500,10\n500,10\n1000,",
        "Frequency (kHz),0.5,2\nThreshold,10,40",
        "500 Hz,2 kHz\n10,40",
        "id,Loss,Freq,note\n1,10,500,sure\n2,40,2000,",
        ",hz,db\n0,500,10\n1,2000,40",
        "subject,date,hz,db\nann,2024-05-01,500,10\n,,2000,40",
        "hz,db,comment\n500,10,ok\n1000,#N/A,ok\n2000,40,again",
        'hz,db,note\n500,10,"tired,\nbut sure"\n2000,40,',
        "hz,masking level,dB\n500,0,10\n2000,0,40",
        "hz,db\n#measured twice\n500,10\n# 1000,20\n2000,40",
        "Frequency,Left\n,dB\n500,10\n2000,40",
        "Frequency,Right ear\n(kHz),(dB HL)\n0.5,10\n2,40",
        "hz,db\n5.000e+02,1.000e+01\n2.000e+03,\N{FULLWIDTH DIGIT FOUR}0",
    ],
)
def test_csv_of_one_ear(text, load):
    assert load(text) == bs.Audiogram({500: 10, 2000: 40})


def test_ears_are_told_by_name_not_place(load):
    assert load("Hz,R,L\n500,1,2\n1000,3,\n2000,5,6") == bs.Audiogram(
        [500, 1000, 2000], left=[2, 4, 6], right=[1, 3, 5]
    )
    assert load(ACROSS, "Right") == BOTH.right
    with pytest.raises(ValueError, match="no losses for the right ear"):
        load("hz,left\n500,10\n1000,20", "right")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no frequencies and losses"),
        ("frequency,left,right\n", "no frequencies and losses"),
        ("500\n1000\n2000", "both frequencies and losses"),
        ("500,10,20\n1000,20,30\n2000,30,40", "frequency,left,right"),
        ("hz,left,rechts\n500,10,20\n1000,20,30", "only one of its ears"),
        ("hz,left air,left bone\n500,10,20\n1000,20,30", "'left air' .*, 'left bone'"),
        ("hz,left air,right bone\n500,10,20\n1000,20,30", "'right bone' on line 1"),
        ("hz,AC,BC dB\n500,10,20\n1000,20,30", "'ac' on line 1, 'bc db' on line 1"),
        ("hz,db,\n500,12,5\n1000,20,", "line 2 has more cells"),
        ("hz,db\n25O\n500,20\n1000,30", "'25o' on line 2 is not a frequency"),
        ("hz,db\nNA,NA\n500,20\n1000,30", "'na' on line 2 is not a frequency"),
        ("ear,hz,db\nleft,,10\nleft,500,20\nleft,1000,30", "'' on line 2 is not a frequency"),
        (DOWN.replace("1500", "#1500"), "'#1500' on line 4 is not a frequency"),
        (DOWN.replace("1500", "#N/A"), "'#n/a' on line 4 is not a frequency"),
        ('hz,db,note\n500,10,"hm\n1000,20,\n2000,30,', "quotation mark on line 2"),
        (DOWN.replace("8000", '# a,"b\n8000'), "quotation mark on line 5"),
        ("id,ear,hz,db\nP1,left,500,10\nP2,right,500,20", "'p2' on line 3 may belong"),
        (ACROSS + "rihgt,1,2,3,4", "'rihgt' on line 4 is neither"),
        ("ear,500,1000\nleft,10,20\nright,,", "no losses for the right ear"),
        (LONG.replace("L,250", "L bone,250"), "not 'l bone' on line 6"),
        (LONG.replace("L,250", "L+R,250"), r"not 'l\+r' on line 6"),
        ("hz,dB SPL\n500,10\n1000,20", "dB SPL"),
        ("hz,db\n500,12,5\n1000,20,0\n2000,30,0", "line 2 has more cells"),
        (DOWN.replace("70", "NR"), "'nr' on line 5"),
        (ACROSS.replace("70", ">110"), "'>110' on line 2"),
        (DOWN.replace("1500", "15OO"), "'15oo' on line 4 is not a frequency"),
        (DOWN.replace("250", "25O"), "'25o' on line 2 is not a frequency"),
        ("hz,db\n25O,10\n500,20\n1000,30\n2000,30", "'25o' on line 2 is not a frequency"),
        (DOWN.replace("1500", "1000"), "1000 Hz comes twice"),
        (DOWN.replace("70", "999"), "line 5: .*at 8000 Hz"),
        (DOWN + ",NR", "'' on line 6 is not a frequency"),
        (LONG.replace("L,250", "both,250"), "left or right, not 'both' on line 6"),
        ("hz,left,right\n500,,10\n2000,NA,40", "no losses for the left ear"),
        ("1,2\n10,20", "first row or the first column"),
        (DOWN.encode("utf-16"), "UTF-8"),
        pytest.param(DOWN * 2000, "too long", id="huge"),
    ],
)
def test_csv_faults_are_named(text, cause, load):
    with pytest.raises(ValueError, match=f"ears.csv: .*{cause}"):
        load(text)


@pytest.mark.parametrize("text", [DOWN, ACROSS, LONG], ids=["down", "across", "long"])
@pytest.mark.parametrize("error", ["#DIV/0!", "#NAME?", "#WERT!", "#NV", "#####", "Err:502"])
def test_an_error_value_in_any_cell_is_refused(text, error, load):
    for cell in re.finditer(r"[^,\n]+", text):
        line = text.count("\n", 0, cell.start()) + 1
        with pytest.raises(ValueError, match=f"on line {line} is a spreadsheet's error value"):
            load(text[: cell.start()] + error + text[cell.end() :])


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("conduction", "air,air,bone"),
        ("conduction", ",,bone"),
        ("subject", "1,2,3"),
        ("subject", "ann,,bob"),
        ("id", "7,7,8"),
        ("Proband", "ann,ann,bob"),
        ("Test date", "2019,2021,2024"),
        ("masked", "no,no,yes"),
        ("masking dB", "0,0,40"),
        ("", "ann,bob,eve"),
    ],
)
@pytest.mark.parametrize("last", ["left,1000,10", "right,500,10"])
def test_rows_of_different_audiograms_are_not_merged(column, cells, last, load):
    rows = zip(cells.split(","), ["left,500,40", "left,4000,60", last], strict=True)
    with pytest.raises(ValueError, match=r"line 2 and .* line [34] may belong to different"):
        load(f"{column},ear,hz,db\n" + "\n".join(map(",".join, rows)))
