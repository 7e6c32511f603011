import pytest

from shipworthy.core.errors import FieldError
from shipworthy.formats.templates import names_in, template

SCOPE = {"input": "{{ secret }}", "context": {"items": [1, 2]}, "secret": "PRIVATE"}


@pytest.mark.parametrize(
    ("written", "rendered"),
    [
        ("Q: {{ input }}", "Q: {{ secret }}"),
        ("{{ context.items }}", [1, 2]),
        ("{{ context }}!", '{"items":[1,2]}!'),
        ({"a": ["{{ context.items | length }}", 7]}, {"a": [2, 7]}),
        ("{# not a template #}", "{# not a template #}"),
    ],
)
def test_rendering(written, rendered):
    assert template(written)(SCOPE) == rendered


@pytest.mark.parametrize(
    "written",
    ["{{ inpt }}", "{{ context[secret] }}", "{{ secret * 2 }}", "{{ input.__class__ }}", "{{ }"],
)
def test_a_fault_is_an_error_that_quotes_no_data(written):
    with pytest.raises(FieldError) as refusal:
        template(written)(SCOPE)
    assert "PRIVATE" not in str(refusal.value)


def test_names_in():
    assert names_in({"a": "{{ x.y }} {{ z | upper }}", "b": "plain"}) == {"x", "z"}
