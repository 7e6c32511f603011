import pytest

from shipworthy.report.screen import Cell, Screen

HOSTILE = [
    "::error::x",
    " ::stop-commands::x",
    "a ##[group]x",
    "##vso[task.x]",
    "a\n::error::x",
    "\x1b[2J\0",
]


@pytest.mark.parametrize("text", HOSTILE)
@pytest.mark.parametrize("color", [False, True])
def test_text_never_becomes_a_command(text, color):
    screen = Screen(width=20, color=color)
    screen.line(text)
    screen.prose(f"{'word ' * 4}{text}")
    screen.table([[Cell(text, "bold"), text]], "<<", indent=2)
    for line in str(screen).splitlines():
        assert not line.lstrip().startswith("::")
        assert not any(bad in line for bad in ("##[", "##vso[", "\x1b[2J", "\0"))


def test_a_table_aligns_and_drops_empty_columns():
    screen = Screen()
    screen.table([["a", "", "1"], ["long", "", "100"]], "<<>")
    assert str(screen) == "a       1\nlong  100\n"
