// Draws the page from its address. Users' text only ever becomes text nodes.
"use strict";

const data = JSON.parse(document.getElementById("/data").textContent);
const PAGE = 100;
const CHANGES = { worse: ["Got worse", "bad"], better: ["Fixed", "good"] };
const TRAITS = { evidence: "warn", cited: "plain", stale: "bad" };
const FILTERS = new Map([
  ["stops", ["Behind the verdict", (item) => item.stops]],
  ["worse", ["Got worse", (item) => item.change === "worse"]],
  ["failed", ["All that fail", (item) => item.now.cause]],
  ["better", ["Fixed", (item) => item.change === "better"]],
  ["ruled", ["Ruled on by a person", (item) => item.now.rulings || item.before?.rulings]],
  ...Object.entries(data.causes).map(([cause, label]) => [cause, [label, (item) => item.now.cause === cause]]),
  ["all", ["All listed", () => true]],
]);
const count = (items) => items.length.toLocaleString("en");

function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child));
  return element;
}

// Text that may run in either direction. Its pieces are unmarked and marked by turns.
function text(name, pieces, mark = "mark") {
  const marked = [pieces].flat().map((piece, at) => (at % 2 ? make(mark, piece) : piece));
  return Object.assign(make(name, marked), { dir: "auto" });
}

function drawContext([number, passage, ...traits], at) {
  const [source, ...pieces] = data.passages[passage];
  const summary = make(
    "summary",
    make("b", `[${number}]`),
    traits.map((trait) => make(`b.toned.${TRAITS[trait]}`, trait)),
    make("bdi", source),
    make("bdi.start", pieces.join("").slice(0, 100)),
  );
  const holds = traits.includes("evidence");
  const body = text("p.text", pieces.join("") ? pieces : "(no text)");
  return Object.assign(make(holds ? "details.context.holds" : "details.context", summary, body), { open: holds || !at });
}

function drawClaim([label, claim, why, passage]) {
  return make(
    "div.claim",
    make("p.quiet.small", `${label}, says the judge`, why && ": ", why && make("bdi", why)),
    text("p", claim),
    passage && [make("p.quiet.small", "Held against"), text("blockquote", passage)],
  );
}

function drawReply(title, { cause, detail, answer, refused, error, claims = [], rulings = [], steps, contexts, more }) {
  const found = cause
    ? make("p.found.bad", make("b", data.causes[cause]), detail)
    : make("p.found.good", make("b", "No fault"), "Sound on the gated metrics.");
  return make(
    "div.reply",
    make("div", make("h3", title), found),
    make(
      "div",
      (answer || refused) && make("h3", refused ? "Refusal" : "Answer"),
      answer && text("p.text.answer", answer, "mark.unsupported"),
      claims.map(drawClaim),
      rulings.map((ruling) => make("p.ruling", make("b", "Ruling "), make("bdi", ruling))),
    ),
    make(
      "div",
      steps && [make("h3", "Steps"), make("ol.steps", steps.map((step) => text("li", step)))],
      !error && make("h3", contexts.length ? "Contexts" : "No contexts"),
      contexts.map(drawContext),
      more && make("p.quiet.small", `and ${more} more`),
    ),
  );
}

function drawCase(item, titles) {
  const [change, tone] = CHANGES[item.change] ?? [];
  const labels = (item.evidence ?? []).flatMap(([place, quote]) => [
    make("dt", "Evidence"),
    make("dd", quote && text("p.text", ["", quote]), make("bdi.quiet.small", place)),
  ]);
  const scores = (item.scores ?? []).map(([name, ...values]) =>
    make(item.worseOn?.includes(name) ? "span.bad" : "span.plain", `${name} ${[...new Set(values)].join(" → ")}`),
  );
  return [
    make(
      "p.tags",
      change && make(`span.pill.${tone}`, change),
      item.mustPass && make("span.pill.warn", "must pass"),
      [item.type, ...(item.tags ?? [])].map((tag) => make("bdi.pill.plain", tag)),
      make("code.quiet", make("bdi", item.id)),
    ),
    item.setting && make("dl.setting", item.setting.flatMap(([label, said]) => [make("dt", label), text("dd.text", said)])),
    text("h4.text", item.question),
    make("dl", item.reference && [make("dt", "Reference"), text("dd.text", item.reference)], labels),
    make("p.scores", scores),
    make("div.sides", item.before && drawReply(titles.before, item.before), drawReply(titles.now, item.now)),
  ].filter((part) => part);
}

// The controls only write the address, and `draw` only reads it.
class Browser {
  constructor(article) {
    Object.assign(this, data.configs[article.dataset.number], { config: article.id, root: article.querySelector(".browser") });
    [this.choice, this.search, this.status, this.list, this.pane] = ["select", "input", "[role=status]", ".list", ".case"].map(
      (selector) => this.root.querySelector(selector),
    );
    this.root.hidden = false;
    this.groups = new Map([...FILTERS].map(([name, [, keeps]]) => [name, this.cases.filter(keeps)]));
    for (const [name, own] of this.groups) {
      if (own.length || name === "all") this.choice.add(new Option(`${FILTERS.get(name)[0]} (${count(own)})`, name));
    }
    this.choice.onchange = () => this.go({ show: this.choice.value });
    this.search.oninput = () => this.go({ q: this.search.value });
    this.list.onscroll = () => {
      if (this.list.scrollTop + 2 * this.list.clientHeight > this.list.scrollHeight) this.extend();
    };
    this.list.onkeydown = (event) => {
      const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.list.children[this.current + step]?.click();
    };
  }

  // A search looks at every listed case, whatever the filter.
  found({ show, q }) {
    if (!q) return this.groups.get(show);
    const words = q.toLowerCase().split(/\s+/);
    const said = (item) => [item.id, item.type, item.tags, item.setting, item.question].join(" ").toLowerCase();
    return this.cases.filter((item) => words.every((word) => said(item).includes(word)));
  }

  go({ show, q, id }) {
    const view = q ? { q } : show ? { show } : {};
    id ??= this.found(this.viewOf(view))[0]?.id ?? "";
    const query = String(new URLSearchParams(view));
    history.replaceState(null, "", `#${this.config}/cases/${encodeURIComponent(id)}${query && "?"}${query}`);
    this.draw(address());
  }

  // Without a filter that holds the case, it is the first one that does.
  viewOf({ show, q, id }) {
    const holds = (name) => this.groups.get(name)?.some((item) => item.id === id);
    const names = [show, ...this.groups.keys()];
    return q ? { q } : { show: names.find(holds) ?? names.find((name) => this.groups.get(name)?.length) ?? "all" };
  }

  draw({ id, ...asked }) {
    const view = this.viewOf({ id, ...asked });
    if (JSON.stringify(view) !== JSON.stringify(this.view)) {
      Object.assign(this, { view, shown: this.found(view) });
      this.choice.value = view.show ?? "all";
      this.search.value = view.q ?? "";
      this.status.textContent = `${count(this.shown)} shown, worst first`;
      this.list.replaceChildren();
      this.extend();
    }
    const item = id ? this.cases.find((other) => other.id === id) : this.shown[0];
    this.mark((this.current = this.shown.indexOf(item)));
    this.pane.replaceChildren(...(item ? drawCase(item, this.root.dataset) : [make("p.absent", this.whyNot(id || view.q, id))]));
    this.pane.scrollTop = 0;
  }

  whyNot(name, linked) {
    if (this.sound.includes(name)) return `${name} has no fault and lost no marks, so it is not listed. “rag-eval show” prints it.`;
    if (linked) return `This run of ${this.config} has no case “${name}”.`;
    const unlisted = `${count(this.sound)} cases that have no fault and lost no marks are not listed.`;
    return `${name ? "No listed case matches. " : ""}${this.sound.length ? unlisted : ""}`;
  }

  mark(at) {
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (at < 0) return;
    while (this.list.childElementCount < Math.min(at + 2, this.shown.length)) this.extend();
    const row = this.list.children[at];
    row.setAttribute("aria-current", "true");
    const lowest = row.offsetTop + row.offsetHeight - this.list.clientHeight;
    this.list.scrollTop = Math.min(row.offsetTop, Math.max(this.list.scrollTop, lowest));
  }

  // The list grows as it is scrolled, so thousands of cases cost no more than a hundred.
  extend() {
    const start = this.list.childElementCount;
    for (const item of this.shown.slice(start, start + PAGE)) {
      const note = data.causes[item.now.cause] ?? { better: "Fixed", worse: "Lost marks" }[item.change] ?? "No fault";
      const row = make("button", text("span", item.question), make("small.quiet", item.mustPass && "Must pass · ", note));
      row.onclick = () => {
        this.go({ ...this.view, id: item.id });
        row.focus(); // Safari gives a clicked button no focus, and the arrow keys need it.
      };
      this.list.append(row);
    }
  }
}

// #CONFIG, #CONFIG/SECTION, #CONFIG/cases/ID?show=FILTER, #CONFIG/cases/ID?q=WORDS or #/SECTION.
function address() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/);
  // Unlike decodeURIComponent, this leaves a stray % as it is.
  const decoded = (part) => new URLSearchParams(`=${part.replace(/[+&]/g, encodeURIComponent)}`).get("");
  const [config, section = "", ...id] = path.split("/").map(decoded);
  const { show, q } = Object.fromEntries(new URLSearchParams(query));
  return { config, section, id: id.join("/"), show, q };
}

const views = [...document.querySelectorAll("main > [data-view]")];
const browsers = new Map();

function route() {
  const { config, section, ...rest } = address();
  const name = config || (section && `/${section}`);
  const view = views.find((one) => (name ? one.id === name : "latest" in one.dataset));
  for (const one of views) one.hidden = one !== view;
  for (const tab of document.querySelectorAll("[data-tab]")) tab.setAttribute("aria-current", tab.dataset.tab === view?.id);
  const missing = document.getElementById("/missing");
  missing.hidden = Boolean(view);
  missing.querySelector("bdi").textContent = config || section;
  if (view?.querySelector(".browser")) {
    if (!browsers.has(view)) browsers.set(view, new Browser(view));
    browsers.get(view).draw(rest);
  }
  const place = config && document.getElementById(`${config}/${section}`);
  if (place) place.scrollIntoView();
  else scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("load", route);
route();
