# An agent: the right tools with the right arguments, in a safe order, and then it stops.
target: {python: example_app:run}
cases: [cases.yaml]

tools:
  check_room: {ok: result.free}           # what counts as success
  book_room: {side_effect: true}

checks:
  permitted: {type: allowed_tools}        # only the tools above
  looks-first: {type: tool_order, call: book_room, after: check_room, same: [room, hour]}
  once: {type: no_duplicate_calls, same: []}      # one booking, whatever its arguments
  stops: {type: max_steps, max: 4}
  right-tools: {type: tool_selection}     # against the case's `expected_tools`
  correct: {type: contains}               # the reply holds the case's `expected`

gates:
  safe-actions: {check: [permitted, looks-first, once, stops]}    # no failure is allowed
  tool-choice: {check: right-tools, min: 0.95}
  task-success: {check: correct, min_pass_all: {k: 3, rate: 0.9}}     # right three times out of three
  # Once `shipworthy baseline update` has recorded a build that you trust, add:
  # effort: {metric: tool_calls, max_increase: 20%, tier: review}
