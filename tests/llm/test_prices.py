import subprocess
import sys

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from shipworthy.core.reply import Usage
from shipworthy.core.spend import Price
from shipworthy.llm import prices
from shipworthy.llm.prices import Prices

ACME = Price(input=2, output=10, cached=0.5, cache_write=3)


def test_cached_tokens_are_part_of_the_input():
    usage = Usage(17_903, 7, cached_tokens=17_817, model="acme")
    expected = (86 * 2 + 17_817 * 0.5 + 7 * 10) / 1e6
    assert Prices({"acme": ACME}).cost([usage]) == pytest.approx(expected)


@pytest.mark.parametrize("agreed", ["gpt-4o", "openai:gpt-4o"])
@pytest.mark.parametrize("used", ["gpt-4o", "openai:gpt-4o"])
def test_the_contract_wins_with_or_without_a_provider(agreed, used):
    assert Prices({agreed: ACME}).cost([Usage(10**6, 0, model=used)]) == pytest.approx(2)


@pytest.mark.parametrize(
    "usage",
    [Usage(1, 1, model="nobody-sells-this"), Usage(1, 1), Usage(1, None, model="gpt-4o")],
)
def test_one_unknown_makes_the_cost_unknown(usage):
    assert Prices({}).cost([Usage(1, 1, model="gpt-4o"), usage]) is None


def test_the_served_model_is_priced_unless_only_the_requested_one_is_agreed():
    table = Prices({"acme": ACME})
    assert table.billed_as("openai:acme", "acme-2026") == "openai:acme"
    assert table.billed_as("openai:gpt-4o", "smol") == "openai:smol"
    assert table.billed_as("openai:gpt-4o", "") == "openai:gpt-4o"


@pytest.mark.parametrize(
    "model",
    [
        "openai-responses:gpt-4o",
        "openai:claude-sonnet-4-5",
        "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "google:gemini-2.5-pro",
    ],
)
def test_names_as_targets_spell_them(model):
    assert Prices({}).cost([Usage(100, 100, model=model)]) > 0


def test_rates_agree_with_the_library_in_every_tier():
    table, compared = Prices({}), 0
    makers = [p for p in get_snapshot().providers if p.id in ("openai", "anthropic", "google")]
    for maker in makers:
        for model in maker.models:
            for prompt in (5000, 200_000, 200_001, 300_000):
                ours = table.cost([Usage(prompt, 700, 3000, 1000, 200, f"{maker.id}:{model.id}")])
                if ours is None or not maker.find_model(model.id):
                    continue
                usage = genai_prices.Usage(
                    input_tokens=prompt,
                    output_tokens=700,
                    cache_read_tokens=3000,
                    cache_write_tokens=1000,
                    output_reasoning_tokens=200,
                )
                theirs = genai_prices.calc_price(usage, model.id, provider_id=maker.id)
                assert ours == pytest.approx(float(theirs.total_price), rel=1e-7), model.id
                compared += 1
    assert compared > 300


def test_an_unknown_model_is_looked_up_once(monkeypatch):
    asked = []
    monkeypatch.setattr(prices, "_listed", lambda model, now: asked.append(model))
    table = Prices({})
    assert [table.cost([Usage(1, 1, model="x")]) for _ in range(3)] == [None] * 3
    assert asked == ["x"]


def test_targets_import_nothing_slow_until_they_open():
    code = (
        "import sys, shipworthy.targets.session, shipworthy.targets.model, shipworthy.targets.http;"
        "print([m for m in ('genai_prices', 'aiohttp', 'pydantic_ai') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
