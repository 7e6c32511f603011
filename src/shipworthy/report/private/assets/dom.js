// The scripts in this folder are joined into one module, in the order that page.py gives.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const grouped = (number) => number.toLocaleString("en");

/** An element such as "p.quiet". Children that are strings become text, never markup. */
function h(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

function chip(label, pressed, onclick) {
  const button = Object.assign(h("button.chip", label), { type: "button", onclick });
  button.setAttribute("aria-pressed", pressed);
  return button;
}

const pairs = (kind, rows) => h(kind, rows.map(([term, value]) => [h("dt", term), h("dd", value)]));

/** One of the report's texts by its number, with a note if it was cut. */
function textBlock(number, parts) {
  const text = report.texts[number] ?? "";
  const lost = report.cut[number];
  const note = `Cut here: ${grouped(lost ?? 0)} more characters. “shipworthy show” has them all.`;
  return h(
    /^\s*(\{\s*["}]|\[\s*["{[\]\d])/.test(text) ? "div.text.data" : "div.text",
    parts ?? (text || h("span.quiet", "(empty)")),
    lost && h("span.cut", note),
  );
}

/** A score as the terminal prints it: 0.9996 must not read as perfect, nor 0.0004 as none. */
function score(value) {
  const margin = Math.min(value, 1 - value);
  return value.toFixed(margin > 0 && margin < 0.0005 ? 6 : 3);
}

const SIGNS = { pass: "✓", block: "✗", warn: "?", neutral: "·" };
const SPOKEN = { pass: "passed", block: "failed", warn: "unscored", neutral: "see details" };

function sign(tone) {
  const element = h(`span.sign.${tone}`, SIGNS[tone]);
  element.setAttribute("role", "img");
  element.setAttribute("aria-label", SPOKEN[tone]);
  return element;
}
