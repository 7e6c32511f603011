from shipworthy.report.private.texts import Texts


def test_a_text_is_kept_once():
    texts = Texts()
    assert [texts.add(text, False) for text in ("a", "b", "a", None)] == [0, 1, 0, None]


def test_over_budget_the_longest_are_cut_whenever_they_came():
    texts, originals = Texts(10_000), ["short " * 20, *(f"{n:03}" * 1000 for n in range(50))]
    for text in originals:
        texts.add(text, False)
    assert 8_000 < sum(map(len, texts.kept)) <= 10_000
    assert texts.kept[0] == originals[0] and 0 not in texts.cut
    for number, lost in texts.cut.items():
        assert texts.kept[number] == originals[number][:-lost]


def test_passing_cases_do_not_crowd_out_the_ones_behind_a_gate():
    texts = Texts(10_000)
    urgent = texts.add("x" * 5_000, True)
    for n in range(50):
        texts.add(f"{n:03}" * 1000, False)
    assert texts.get(urgent) == "x" * 5_000


def test_short_data_stays_on_one_line():
    texts = Texts()
    assert texts.get(texts.add({"a": [1, 2]}, False)) == '{"a": [1, 2]}'
    assert texts.get(texts.add({"a": "x" * 80}, False)).count("\n") == 2
