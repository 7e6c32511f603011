import json
import socket
import sys

import pytest

from shipworthy.core.errors import InputError
from shipworthy.transcripts.personal import Finder
from shipworthy.transcripts.redaction import redact, replace


@pytest.fixture(scope="module")
def clean():
    pytest.importorskip("presidio_analyzer")
    find = Finder().find
    return lambda **record: redact(record, find)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Mail ana.b+x@corp.internal.", "Mail <EMAIL_ADDRESS_1>."),
        ("Card 4111 1111 1111 1111 failed", "Card <CREDIT_CARD_1> failed"),
        ("Call (415) 555-2671 or +44 20 7946 0958", "Call <PHONE_NUMBER_1> or <PHONE_NUMBER_2>"),
        ("IBAN DE89 3704 0044 0532 0130 00", "IBAN <IBAN_CODE_1>"),
        (
            "邮箱是ana@example.com卡号4111111111111111谢谢",
            "邮箱是<EMAIL_ADDRESS_1>卡号<CREDIT_CARD_1>谢谢",
        ),
        ("to 用户@例子.公司 now", "to <EMAIL_ADDRESS_1> now"),
        ("/in?mail=ana@example.com", "/in?mail=<EMAIL_ADDRESS_1>"),
        ("\xa0".join(["4111", "1111", "1111", "1111"]), "<CREDIT_CARD_1>"),
        ("a!" * 20_000 + " ana@example.com", "a!" * 20_000 + " <EMAIL_ADDRESS_1>"),
        ("SSN 536-90-4399", "SSN <US_SSN_1>"),
        ("from 203.0.113.9", "from <IP_ADDRESS_1>"),
        ("key sk-" + "a1" * 12, "key <SECRET_1>"),
        ("AKIA" + "A1" * 8, "<SECRET_1>"),
        ("Authorization: Bearer abc.def-123456789", "Authorization: Bearer <SECRET_1>"),
        ("postgres://app:s3cret@db/main", "postgres://app:<SECRET_1>@db/main"),
        ("DB_PASSWORD=swordfish now", "DB_PASSWORD=<SECRET_1> now"),
        ("My password is hunter2.", "My password is <SECRET_1>."),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----", "<SECRET_1>"),
        ("x " + "a+" * 100_000 + " @", "x <SECRET_1> @"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_recognised(clean, text, wanted):
    assert clean(input=text) == {"input": wanted}


def test_ordinary_text_and_numbers_stay(clean):
    text = "My password is wrong. Order FW-101 of 2024-01-15 10:30 cost $1,299.00 (v1.2.3)."
    record = {"input": text, "call": {"name": "refund", "max_tokens": 500, "amount": 12.5}}
    assert clean(**record) == record


def test_a_value_keeps_its_placeholder_in_every_spelling(clean):
    found = clean(
        input="I am Zoë, Ana@Example.com, not bo@example.com. Ring (415) 555-2671, code 4821.",
        arguments={"to": "ana@example.com", "n": "+14155552671", "pin": 4821, "tel": 4155552671.0},
        result=json.dumps({"firstName": "Zoë", "bo@example.com": 1}),
    )
    assert found == {
        "input": "I am <PERSON_1>, <EMAIL_ADDRESS_1>, not <EMAIL_ADDRESS_2>. "
        "Ring <PHONE_NUMBER_1>, code <SECRET_1>.",
        "arguments": {
            "to": "<EMAIL_ADDRESS_1>",
            "n": "<PHONE_NUMBER_1>",
            "pin": "<SECRET_1>",
            "tel": "<PHONE_NUMBER_1>",
        },
        "result": '{"firstName": "<PERSON_1>", "<EMAIL_ADDRESS_2>": 1}',
    }


def test_a_short_value_is_a_whole_word_and_placeholders_stay():
    found = replace({"input": "Al, also <AL_1>"}, [("PERSON", "Al")])
    assert found == {"input": "<PERSON_1>, also <AL_1>"}


def test_an_installed_model_finds_names_and_nothing_connects(monkeypatch):
    spacy = pytest.importorskip("spacy")
    model, attempts = spacy.blank("en"), []
    model.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Ana Ruiz"}])
    monkeypatch.setattr(spacy.util, "get_installed_models", lambda: ["names"])
    monkeypatch.setattr(spacy, "load", lambda name: model)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *a, **k: attempts.append(a) or [])
    found = redact({"input": "Ana Ruiz, ana@example.org"}, Finder().find)
    assert (found, attempts) == ({"input": "<PERSON_1>, <EMAIL_ADDRESS_1>"}, [])


def test_without_the_extra_it_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "presidio_analyzer", None)
    with pytest.raises(InputError, match="pip install presidio-analyzer"):
        Finder()
