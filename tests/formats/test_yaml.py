import pytest

from shipworthy.core.errors import InputError
from shipworthy.formats.yaml import parse_yaml

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9)
)


@pytest.mark.parametrize("text", ["no", "on", "12:30", "007", "1_000", "0x1F", "2024-03-01", "1e5"])
def test_text_stays_text(text):
    assert parse_yaml(f"a: {text}", "f").data == {"a": text}


def test_values_merges_and_lines():
    document = parse_yaml("a: &a {x: 1, y: 0.5}\nb:\n  <<: *a\n  x: [true, null]\n", "f")
    assert document.data["b"] == {"x": [True, None], "y": 0.5}
    assert (document.line(("b", "x")), document.line(("b", "absent"))) == (4, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2", "f:2: `a` appears twice"),
        ("a: 1\nb: c: d", "f:2: invalid YAML"),
        ("a: {{ x }}", "A template needs quotes"),
        ("a: \x01", "control character"),
        ("a: 1\n---\na: 2", "f:2: .*document"),
        ("a: &a [*a]", "nested"),
        ("- " * 250 + "x", "nested over 200"),
        ("- " * 2000 + "x", "nested over 200"),
        (ALIAS_BOMB, "aliases expand to over"),
    ],
    ids=lambda value: value[:20],
)
def test_faults(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text, "f")


@pytest.mark.parametrize("text", [r'a: "\UFFFFFFFF"', r'a: "\U00110000"', "%YAML 1.3\n---\na: 1"])
def test_an_escape_or_version_out_of_range_is_bad_input(text):
    with pytest.raises(InputError, match="out of range"):
        parse_yaml(text, "cases.yaml")


def test_a_reused_anchor_prints_nothing_of_the_file(recwarn):
    assert parse_yaml("a: &x secret\nb: &x other\nc: *x", "cases.yaml").data["c"] == "other"
    assert not recwarn.list
