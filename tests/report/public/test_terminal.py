import re

from shipworthy.report.public.terminal import render
from shipworthy.report.screen import Screen

CONTRACT = """
    name: shop
    target: {recorded: rows.jsonl}
    checks:
      shape: {type: json}
      stars: {type: score, range: [1, 5], threshold: 4}
    gates:
      valid: {check: shape, owner: platform}
      liked: {check: stars, min: 0.9, tier: review}
      speed: {metric: latency_ms, stat: max, max: 500}
      drift: {check: stars, max_drop: calibrated}
"""
EXPECTED = """\
Shipworthy: shop · 3 cases, 3 samples

   GATE    VALUE  LIMIT         CASES  UNSCORED  OUTCOME
✗  valid   0.667  no failure        3            block
?  liked   0.333  ≥ 0.9             3    1 of 3  review
✓  speed  300 ms  max ≤ 500 ms      3            pass
?  drift   0.333  drop ≤ noise      3    1 of 3  review: no baseline

✗ valid: structural failure (hard gate, owner platform, contract line 7)
  1 sample failed in 1 case; none may.
    a b  0.000  shape: invalid_json
  Next: Fix it, or override it:
    shipworthy override valid --by NAME --reason TEXT --expires 3d
  Reproduce: shipworthy run --case 'a b'

? liked: semantic failure (review gate, contract line 8)
  Even with unscored samples at their best, 0.667 is below the minimum 0.900.
  1 of 3 samples unscored: REASON ×1.
    c  0.000  stars: below_threshold (2, threshold 4)
  Next: Fix it, or approve it:
    shipworthy approve --by NAME --reason TEXT
  Reproduce: shipworthy run --case c
"""


def test_the_matrix_and_the_evidence_under_it(project, monkeypatch):
    rows = [
        {"id": "a b", "output": "PRIVATE", "scores": {"stars": 5}, "latency_ms": 100},
        {"id": "c", "output": "{}", "scores": {"stars": 2}, "latency_ms": 200},
        {"id": "d", "output": "{}", "latency_ms": 300},
    ]
    project.write("rows.jsonl", rows)
    project.contract(CONTRACT)
    monkeypatch.chdir(project.root)
    text = render(project.run(), Screen(80))
    assert re.sub(r"\w+ ×", "REASON ×", text)[: len(EXPECTED)] == EXPECTED
    assert text.endswith("BLOCK  Blocked by valid. Exit 1.\n") and "PRIVATE" not in text


def test_a_thousand_segments_stay_readable_and_the_failing_one_shows(project):
    rows = [{"id": n, "output": "x" if n == 777 else "1", "shop": n} for n in range(1000)]
    project.write("rows.jsonl", rows)
    gates = {"valid": {"check": "shape", "by": "shop"}}
    project.contract(
        target={"recorded": "rows.jsonl"}, checks={"shape": {"type": "json"}}, gates=gates
    )
    text = render(project.run(), Screen(80))
    assert "✗  valid[777]" in text and "988 more" in text and len(text.splitlines()) < 30
