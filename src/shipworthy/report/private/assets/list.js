// The case list. Only a page of rows exists at a time, so its size does not matter.

const PAGE = 20;
const STATES = {
  cause: "Against a gate",
  failed: "Failing",
  unscored: "Unscored",
  worse: "Worse",
  better: "Better",
  critical: "Critical",
};
const filter = { states: new Set(), group: null };
const dialog = byId("detail");
let matches = [];
let opened = null;

const linkTo = (entry) => `#case=${encodeURIComponent(entry.id)}`;

/** The checks that a case did not simply pass, with their reasons. */
function remarks(entry) {
  const found = entry.samples.flatMap((sample) =>
    Object.entries(sample.marks ?? {})
      .filter(([, [value, reason]]) => !value && reason !== "skipped")
      .map(([check, [, reason]]) => (reason ? `${check}: ${reason}` : check)),
  );
  return [...new Set(found)];
}

function textsOf(content = {}) {
  return [
    content.output, content.error, content.state,
    ...(content.conversation ?? []).map(([, text]) => text),
    ...Object.values(content.explanations ?? {}),
    ...(content.calls ?? []).flatMap((call) => call.slice(0, 3)),
    ...(content.retrieved ?? []).flat(),
  ];
}

/** Whether a case holds a word. A text that many cases share is read once. */
function holding(word) {
  const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const hits = report.texts.map((text) => pattern.test(text));
  return (entry) => {
    entry.labels ??= [entry.id, entry.source, entry.tags, entry.gates, remarks(entry)].flat().join("\n");
    entry.texts ??= Object.values(entry.asked ?? {}).concat(entry.samples.flatMap((s) => textsOf(s.content)));
    return pattern.test(entry.labels) || entry.texts.some((number) => hits[number]);
  };
}

function row(entry) {
  const has = (state) => entry.states.includes(state);
  const doubted = has("cause") || has("worse");
  const tone = has("failed") ? "block" : has("unscored") ? "warn" : doubted ? "neutral" : "pass";
  const input = (report.texts[entry.asked?.input] ?? "").slice(0, 200);
  const link = h(
    "a",
    sign(tone),
    h("span.who", h("span.id", entry.id), has("critical") && h("span.critical", "critical")),
    h("span.quiet", input),
    h(`span.toned.${tone}`, remarks(entry).join(", ") || entry.gates?.join(", ")),
  );
  link.href = linkTo(entry);
  return h("li", link);
}

function showMore(count) {
  const list = byId("list");
  list.append(...matches.slice(list.children.length, list.children.length + count).map(row));
  byId("more").hidden = list.children.length >= matches.length;
}

function applyFilter() {
  const [label, numbers] = filter.group ?? [];
  const tests = byId("search").value.split(/\s+/).filter(Boolean).map(holding);
  for (const state of filter.states) tests.push((entry) => entry.states.includes(state));
  const cases = numbers ? numbers.map((number) => report.cases[number]) : report.cases;
  matches = cases.filter((entry) => tests.every((test) => test(entry)));

  const all = `${grouped(report.cases.length)} case${report.cases.length === 1 ? "" : "s"}`;
  byId("count").textContent = tests.length || label ? `${grouped(matches.length)} of ${all}` : all;
  Object.assign(byId("group"), { hidden: !label, textContent: `${label ?? ""} ✕` });
  for (const button of byId("states").children) {
    button.setAttribute("aria-pressed", filter.states.has(button.value));
  }
  byId("list").replaceChildren();
  showMore(PAGE);
}

function stateChip([state, label]) {
  const count = report.cases.filter((entry) => entry.states.includes(state)).length;
  const toggle = () => applyFilter(filter.states.delete(state) || filter.states.add(state));
  return count && Object.assign(chip([label, h("small", grouped(count))], false, toggle), { value: state });
}

/** The address names the open case, so that it can be shared and Back closes it. */
function followAddress() {
  const id = new URLSearchParams(location.hash.slice(1)).get("case");
  opened = report.cases.find((entry) => entry.id === id);
  if (!opened) return dialog.close();
  const place = matches.indexOf(opened);
  byId("detail-title").textContent = opened.id;
  byId("detail-body").replaceChildren(...caseDetail(opened));
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place === matches.length - 1;
  const onLiveButton = dialog.querySelector("header button:focus:enabled");
  if (!dialog.open) dialog.showModal();
  if (!onLiveButton) byId("detail-body").focus();
  byId("detail-body").scrollTop = 0;
}

function step(by) {
  const entry = matches[matches.indexOf(opened) + by];
  if (entry) followAddress(history.replaceState(null, "", linkTo(entry)));
}

function onClick(event) {
  const link = event.target.closest("a");
  if (event.target === dialog) dialog.close();
  if (link?.dataset.group) {
    filter.group = report.groups[link.dataset.group];
    filter.states.clear();
    byId("search").value = "";
    applyFilter();
  } else if (link?.hash?.startsWith("#case=") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault(); // following it would take the focus, which must return here
    followAddress(history.pushState(null, "", link.hash));
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const by = { j: 1, k: -1 }[event.key];
  if (dialog.open && by) step(by);
  if (!dialog.open && event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
}

if (dialog) {
  byId("states").append(...Object.entries(STATES).map(stateChip).filter(Boolean));
  byId("search").oninput = applyFilter;
  byId("group").onclick = () => {
    filter.group = null;
    applyFilter();
    byId("search").focus();
  };
  byId("more").onclick = () => {
    const first = byId("list").children.length;
    showMore(4 * PAGE);
    byId("list").children[first].firstChild.focus();
  };
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("close").onclick = () => dialog.close();
  dialog.onclose = () => opened && !dialog.open && history.replaceState(null, "", "#");
  addEventListener("click", onClick);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", followAddress);
  applyFilter();
  followAddress();
}
