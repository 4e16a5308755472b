// Progress by type, and the list of cases.

import { button, count, fill, h, meter, onKeys, percent, prose } from "./dom.js";

const LISTED_AROUND = 100;

export class Sidebar {
  constructor({ open, find, choose, step, freeze }) {
    Object.assign(this, { open, freeze });
    this.summary = h(".summary");
    this.list = h(".list");
    this.box = h("input", {
      type: "search",
      placeholder: "Find any case  ( G )",
      ariaLabel: "Find any case",
      oninput: () => void find(),
    });
    onKeys(this.box, ["ArrowDown", "ArrowUp"], ({ key }) => step(key === "ArrowUp" ? -1 : 1)());
    onKeys(this.box, ["Enter"], choose);
    this.element = h("aside", this.summary, h(".search", this.box), this.list);
  }

  draw(overview, entries, currentId) {
    const { queue, progress, ready, next } = overview;
    const done = queue.filter(({ state }) => state !== "open").length;
    const freeze = button(ready ? ".primary" : "", `Freeze ${next}`, "F", this.freeze);
    freeze.disabled = !ready;
    const total = h(
      "h2",
      queue.length ? `${done} of ${queue.length} reviewed` : "Nothing to review",
    );
    fill(
      this.summary,
      total,
      h(
        ".progress",
        progress.map((row) => progressRow(row, overview)),
      ),
      freeze,
    );
    const at = entries.findIndex(({ id }) => id === currentId);
    const from = Math.max(0, at - LISTED_AROUND);
    const near = entries.slice(from, from + 2 * LISTED_AROUND);
    const rest = entries.length - from - near.length;
    const row = ({ id, question, state }) =>
      listRow(question, state, id === currentId, () => this.open(id));
    const none = this.box.value && !entries.length && h("p.quiet", "No case holds these words.");
    const more = rest > 0 && h("p.quiet", `and ${count(rest, "more case")}`);
    fill(this.list, near.map(row), more, none);
    keepInView(this.list);
  }
}

export function listRow(text, state, current, onclick) {
  const sign = { open: "", valid: "✓", edited: "✎", invalid: "✕" }[state];
  const dot = h(`span.dot.${state}`, { role: "img", ariaLabel: state }, sign);
  // The keys reach every row, so Tab need not walk through hundreds of them.
  return h(
    "button.entry",
    { onclick, ariaCurrent: current, tabIndex: -1 },
    dot,
    prose("span", text),
  );
}

export function keepInView(list) {
  const row = list.querySelector("[aria-current=true]");
  if (!row) return;
  const lowest = row.offsetTop + 2 * row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, lowest));
}

function progressRow({ name, done, total, tally }, { max_defect_rate }) {
  const rate = tally?.defect_rate;
  const defects = h(
    rate > max_defect_rate ? "small.over" : "small.quiet",
    `${percent(rate)} defects`,
  );
  return [prose("span", name), meter(name, done, total), rate > 0 && defects];
}
