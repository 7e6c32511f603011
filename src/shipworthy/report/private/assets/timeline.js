/** Tool calls as bars. Clocks differ between targets, so the bars show order, not duration. */
function timeline(rows) {
  const calls = rows.map(([name, args, result, ok, turn, started, finished]) => ({
    name, args, result, ok, turn, started, finished,
  }));
  const turns = [...new Set(calls.map((call) => call.turn))];
  return turns.map((turn) => [
    turns.length > 1 && h("p.turn", `Turn ${turn + 1}`),
    ...bars(calls.filter((call) => call.turn === turn)),
  ]);
}

function bars(calls) {
  // Without a clock, calls ran one after another in list order.
  if (calls.some((call) => call.started === null)) {
    calls = calls.map((call, index) => ({ ...call, started: index, finished: index + 1 }));
  }
  calls.sort((a, b) => a.started - b.started);
  const moments = [...new Set(calls.flatMap((call) => [call.started, call.finished ?? call.started]))];
  const rank = new Map(moments.sort((a, b) => a - b).map((moment, index) => [moment, index]));
  const from = (call) => rank.get(call.started);
  const to = (call) => Math.max(from(call) + 0.5, rank.get(call.finished ?? call.started));
  const whole = calls.reduce((last, call) => Math.max(last, to(call)), 0);
  const precedes = (a, b) => (a.finished === null ? a.started < b.started : a.finished <= b.started);

  return calls.map((call) => {
    const parallel = calls.some((c) => c !== call && !precedes(c, call) && !precedes(call, c));
    const unanswered = call.ok === null && call.result === null;
    const tone = call.ok === false ? "block" : unanswered || parallel ? "warn" : "neutral";
    const bar = h("i");
    bar.style.marginLeft = `${(100 * from(call)) / whole}%`;
    bar.style.width = `${(100 * (to(call) - from(call))) / whole}%`;
    const title = h(
      "span",
      h("code", report.texts[call.name]),
      call.ok === false && h("span.pill", "failed"),
      unanswered && h("span.pill", "no result"),
      parallel && h("span.pill.warn", "parallel"),
    );
    const detail = [["Arguments", call.args], ["Result", call.result]]
      .filter(([, number]) => number !== null)
      .map(([term, number]) => [term, textBlock(number)]);
    return h(`details.call.${tone}`, h("summary", title, h("span.lane", bar)), pairs("dl", detail));
  });
}
