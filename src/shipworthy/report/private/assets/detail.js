// One case: what was asked, two replies side by side, and why it scored as it did.

const markTone = (value) =>
  value === null ? "warn" : value === 0 ? "block" : value === 1 ? "pass" : "neutral";

function sampleTone(sample) {
  const tones = Object.values(sample.marks ?? {}).map(([value]) => markTone(value));
  return ["block", "warn"].find((tone) => tones.includes(tone)) ?? "pass";
}

function caseDetail(entry) {
  const asked = Object.entries(entry.asked ?? {}).map(([field, number]) => [
    field[0].toUpperCase() + field.slice(1),
    textBlock(number),
  ]);
  const labels = h(
    "p.labels",
    entry.severity === "critical" && h("span.critical", "critical"),
    [entry.severity === "high" && "high severity", entry.source && `from ${entry.source}`]
      .concat(entry.tags ?? [])
      .map((label) => label && h("span.pill", label)),
    entry.gates && h("span.quiet", `Counts against ${entry.gates.join(", ")}`),
  );
  const [controls, sides, checks] = [h("div.repeats"), h("div.sides"), h("div")];

  const rivals = rivalsOf(entry);
  const worst = ["block", "warn", "pass"].map((tone) => entry.samples.find((s) => sampleTone(s) === tone));
  let sample = worst.find(Boolean);
  let rival = rivals.find((each) => each.sample !== sample);

  function draw() {
    const focused = [...controls.querySelectorAll("button")].indexOf(document.activeElement);
    if (rival?.sample === sample) rival = rivals.find((each) => each.sample !== sample);
    const samples = entry.samples.map((each) => {
      const tone = sampleTone(each);
      const label = [h(`span.toned.${tone}`, SIGNS[tone]), ` ${each.repeat + 1}`];
      return chip(label, each === sample, () => draw((sample = each)));
    });
    const others = rivals
      .filter((each) => each.sample !== sample)
      .map((each) => chip(each.chip, each === rival, () => draw((rival = each))));
    controls.replaceChildren(
      h("div.chips", samples.length > 1 && [h("span.quiet", "Sample"), samples]),
      h("div.chips", others.length > 1 && [h("span.quiet", "Beside"), others]),
    );
    controls.hidden = !controls.querySelector("button");
    controls.querySelectorAll("button")[focused]?.focus();
    sides.replaceChildren(...sideBySide(sampleSide(entry, sample), rival));
    checks.replaceChildren(checkList(entry, sample));
  }
  draw();
  return [labels, asked.length && pairs("dl.card.asked", asked), controls, checks, sides].filter(Boolean);
}

function sampleSide(entry, sample) {
  const of = entry.samples.length > 1 ? `, sample ${sample.repeat + 1} of ${entry.samples.length}` : "";
  const facts = [sample.problem, sample.facts].filter(Boolean).join(" · ");
  return { title: `Candidate${of}`, chip: `${sample.repeat + 1}`, facts, content: sample.content, sample };
}

/** What a reply can be held against, the most telling first. */
function rivalsOf({ baseline, asked, samples }) {
  return [
    baseline && { ...baseline, title: "Baseline, sample 1", chip: "Baseline" },
    asked?.expected !== undefined && { title: "Expected", chip: "Expected", content: { output: asked.expected } },
    ...samples.map((sample) => sampleSide({ samples }, sample)),
  ].filter(Boolean);
}

function sideBySide(...both) {
  const shown = both.filter(Boolean);
  const outputs = shown.map(({ content }) => report.texts[content?.output]);
  const marked = outputs[0] && outputs[1] && both[1].title !== "Expected" ? differences(...outputs) : [];
  return shown.map((side, index) =>
    h(
      "article.card.side",
      h("h3", side.title, h("span.quiet", side.facts)),
      side.content
        ? replyParts(side.content, marked[index])
        : h("p.note", "Its transcript is not on this machine: transcripts stay where they ran."),
    ),
  );
}

function replyParts({ output, conversation, error, calls, retrieved, state }, marked) {
  const none = (words) => h("p.quiet", words);
  const source = ([id, text]) => h("div.document", h("code", report.texts[id]), textBlock(text));
  const [lastRole, lastText] = conversation?.at(-1) ?? [];
  const endsInOutput = lastRole === "assistant" && lastText === output;
  const message = ([role, text]) =>
    h(
      `div.message.${role}`,
      h("p.turn", role === "user" ? "User" : "Assistant"),
      textBlock(text, role === "assistant" && text === output ? marked : undefined),
    );
  return [
    ["Conversation", conversation && h("div", conversation.map(message))],
    ["Error", error !== undefined && textBlock(error)],
    ["Output", output !== undefined && !endsInOutput && textBlock(output, marked)],
    ["Tool calls", calls && (calls.length ? h("div", timeline(calls)) : none("None"))],
    ["Retrieved", retrieved && (retrieved.length ? h("div", retrieved.map(source)) : none("Nothing"))],
    ["State", state !== undefined && textBlock(state)],
  ].map(([title, part]) => part && [h("h4", title), part]);
}

/** The checks with something to say, worst first; then those that simply passed. */
function checkList(entry, sample) {
  const [marks, said] = [sample.marks, sample.content?.explanations].map(
    (record) => new Map(Object.entries(record ?? {})),
  );
  const rows = [];
  const passed = [];
  report.checks.forEach((check, index) => {
    if (entry.scores[index] === null || sample.absent?.includes(check)) return;
    const [value, reason] = marks.get(check) ?? [1];
    const [mean, before = mean] = [entry.scores[index]].flat();
    if (value === 1 && !said.has(check) && before === mean) return passed.push(check);
    const title = h(
      "p",
      h("b", check),
      h("span", value === null ? "unscored" : score(value)),
      reason === "skipped"
        ? h("span.quiet", "not judged, since another check had failed")
        : h("code", reason),
      before !== mean && h("small", `mean ${score(mean)}, baseline ${score(before)}`),
    );
    const why = said.has(check) && textBlock(said.get(check));
    const rank = reason === "skipped" ? 0.999 : (value ?? 0.001);
    rows.push({ rank, item: h("li", sign(markTone(value)), title, why) });
  });
  rows.sort((a, b) => a.rank - b.rank);
  const rest = passed.length && h("li", sign("pass"), h("p.quiet", passed.join(", ")));
  return h("ul.card.checks", rows.map((row) => row.item), rest);
}
