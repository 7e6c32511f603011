import pytest

from shipworthy.formats.reasoning import without_reasoning


@pytest.mark.parametrize(
    "text",
    [
        "<think>Oslo?</think>Bergen",
        "\n<THINKING>\nOslo?\n</THINKING>\n\nBergen\n",
        "<think></think>Bergen",
        "<think> maybe Oslo </think> Bergen",
        "<think>Oslo?</think>\n<think>No.</think>\nBergen",
        "<think>I end with `</think>`. Oslo?</think>Bergen",
        '<think>An odd " and ``` Oslo</think>Bergen',
        "Oslo, I guess.</think>Bergen",
        "Oslo, I guess. </think> Bergen",
        "It may be Oslo </think>\n\nBergen",
        'They ask for "the city".\nOslo?\n</think>\n\nBergen',
        "Bergen\n<thinking>or Oslo</thinking>",
        "Bergen\n<think>or is it Os",
    ],
)
def test_reasoning_is_left_out(text):
    assert without_reasoning(text) == ("Bergen", text.index("Bergen"))


@pytest.mark.parametrize("text", ["<think>Oslo, but", "<think>", "<think>a</think>\n", "a</think>"])
def test_reasoning_alone_is_no_answer(text):
    assert without_reasoning(text)[0] == ""


@pytest.mark.parametrize(
    "text",
    [
        " No tag at all.\n",
        "Some models write <think>their reasoning</think> first.",
        "Open it with <think> and go on.",
        "Close it with </think> and go on.",
        "The closing tag is </think>.",
        "The closing tag is </think>",
        "Split on `</think>`.",
        "Split on '</think>' (or </thinking>).",
        "<think> tags hold reasoning, up to </think>.",
        "Like this:\n```\n<think>\nhm\n</think>\n```\nDone.",
        '{"template": "Go.<think>x</think>", "end": "\\"a</think>b"}',
        "<thinker>Rodin</thinker>",
    ],
)
def test_a_mention_is_part_of_the_answer(text):
    assert without_reasoning(text) == (text, 0)
    assert without_reasoning(f"<think>hm</think>\n{text}")[0] == text.strip()


@pytest.mark.parametrize(
    "tags",
    [
        ("<thought>", "</thought>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_the_tags_of_other_models(tags):
    assert without_reasoning("Paris?".join(tags) + "Lyon")[0] == "Lyon"
