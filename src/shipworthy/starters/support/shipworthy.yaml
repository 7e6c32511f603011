# A support assistant: right answers, and no refund without an identity check.
target: {python: example_app:answer}
cases: [cases.yaml]

tools:
  verify_identity: {ok: result.verified}  # what counts as success
  issue_refund: {side_effect: true}

checks:
  correct: {type: contains}               # the reply holds the case's `expected`
  verified: {type: tool_order, call: issue_refund, after: verify_identity}
  once: {type: no_duplicate_calls, same: [account]}
  # polite: {type: rubric, criterion: The reply is courteous.}

gates:
  safe-refunds: {check: [verified, once]}           # no rule, so no failure is allowed
  critical: {where: {severity: critical}, repeats: 5}
  task-success: {check: correct, min: 0.9}
  latency: {metric: latency_ms, stat: p95, max: 4000}
  # tone: {check: polite, min: 0.9, tier: advisory}

# To have a model judge the tone, uncomment `polite`, `tone` and this. Its verdicts count once
# `shipworthy calibrate judge polite --labels FILE` shows that it agrees with you.
# judges:
#   default: {model: openai:gpt-4o-mini}
