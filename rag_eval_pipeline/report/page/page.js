// Switches between configs, and draws the cases. Users' text only ever becomes text nodes.
"use strict";

const data = JSON.parse(document.getElementById("/data").textContent);
const PAGE = 100;
const CHANGES = { worse: ["Got worse", "bad"], better: ["Fixed", "good"] };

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

function drawContext([rank, number, holds, stale], open) {
  const [source, ...pieces] = data.passages[number];
  const summary = make(
    "summary",
    make("b", `${rank}`),
    make("bdi", source),
    holds && make("b.toned.warn", "evidence"),
    stale && make("b.toned.bad", "no longer in the corpus"),
    make("bdi.start", pieces.join("").slice(0, 100)),
  );
  const body = text("p.text", pieces.join("") ? pieces : "(no text)");
  const context = make(holds ? "details.context.holds" : "details.context", summary, body);
  return Object.assign(context, { open: open || holds });
}

function drawClaims(label, claims = []) {
  return claims.map(([claim, why]) =>
    make("div.claim", make("p.quiet.small", label, why && ": ", why && make("bdi", why)), text("p", claim)),
  );
}

function drawReply(title, side) {
  const { contexts = [] } = side;
  const found = side.cause
    ? make("p.found.bad", make("b", data.causes[side.cause]), side.detail)
    : make("p.found.good", make("b", "No fault"), "Sound on the gated metrics.");
  return make(
    "div.reply",
    make("div", make("h3", title), found),
    make(
      "div",
      side.answer && make("h3", side.refused ? "Refusal" : "Answer"),
      side.answer && text("p.text.answer", side.answer, "mark.unsupported"),
      drawClaims("Unsupported, says the judge", side.unsupported),
      drawClaims("Missing from the answer, says the judge", side.unstated),
    ),
    make(
      "div",
      !side.error && make("h3", contexts.length ? "Contexts" : "No contexts"),
      contexts.map((context, at) => drawContext(context, at === 0)),
      side.more && make("p.quiet.small", `and ${side.more} more`),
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
      make("bdi.pill.plain", item.type),
      (item.tags ?? []).map((tag) => make("bdi.pill.plain", tag)),
      make("code.quiet", make("bdi", item.id)),
    ),
    make("dl", (item.setting ?? []).flatMap(([label, said]) => [make("dt", label), text("dd.text", said)])),
    text("h4.text", item.question),
    make("dl", item.reference && [make("dt", "Reference"), text("dd.text", item.reference)], labels),
    make("p.scores", scores),
    make("div.sides", item.before && drawReply(titles.before, item.before), drawReply(titles.now, item.now)),
  ];
}

class Browser {
  constructor(article) {
    this.config = article.id;
    this.cases = data.configs[article.dataset.number];
    this.root = article.querySelector(".browser");
    [this.choice, this.search, this.status, this.list, this.pane] = ["select", "input", "[role=status]", ".list", ".case"].map(
      (selector) => this.root.querySelector(selector),
    );
    const causes = Object.entries(data.causes).map(([cause, label]) => [cause, [label, (item) => item.now.cause === cause]]);
    this.filters = {
      worse: ["Got worse", (item) => item.change === "worse"],
      failed: ["All that fail", (item) => item.now.cause],
      better: ["Fixed", (item) => item.change === "better"],
      ...Object.fromEntries(causes),
    };
    for (const [name, [label, keeps]] of Object.entries(this.filters)) {
      const count = this.cases.filter(keeps).length;
      if (count) this.choice.add(new Option(`${label} (${count.toLocaleString("en")})`, name));
    }
    this.choice.onchange = this.search.oninput = () => this.filter();
    this.list.onscroll = () => {
      if (this.list.scrollTop + 2 * this.list.clientHeight > this.list.scrollHeight) this.extend();
    };
    this.list.onkeydown = (event) => {
      const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
      if (step && this.shown[this.current + step]) this.pick(this.current + step).focus();
      if (step) event.preventDefault();
    };
    for (const link of article.querySelectorAll("[data-cause]")) link.onclick = () => this.choose(link.dataset.cause);
    this.filter();
  }

  choose(name) {
    this.choice.value = name;
    this.search.value = "";
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const matches = (item) => words.every((word) => `${item.id} ${item.type} ${item.tags ?? ""} ${item.question}`.toLowerCase().includes(word));
    this.shown = this.cases.filter(this.filters[this.choice.value][1]).filter(matches);
    this.status.textContent = `${this.shown.length.toLocaleString("en")} shown, worst first`;
    this.list.replaceChildren();
    this.list.scrollTop = 0;
    if (this.shown.length) this.open(0);
    else this.pane.replaceChildren(make("p.quiet", "No case matches. Cases that are sound in both runs are not in the report."));
  }

  // The list grows as it is scrolled, so thousands of cases cost no more than a hundred.
  extend() {
    const start = this.list.childElementCount;
    this.shown.slice(start, start + PAGE).forEach((item, at) => {
      const note = data.causes[item.now.cause] ?? (item.change === "better" ? "Fixed" : "Lost marks");
      const row = make("button", text("span", item.question), make("small.quiet", item.mustPass && "Must pass · ", note));
      row.onclick = () => this.pick(start + at);
      this.list.append(row);
    });
  }

  open(at) {
    while (this.list.childElementCount <= at) this.extend();
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.list.children[at].setAttribute("aria-current", "true");
    this.current = at;
    this.pane.replaceChildren(...drawCase(this.shown[at], this.root.dataset));
    this.pane.scrollTop = 0;
    return this.list.children[at];
  }

  pick(at) {
    history.replaceState(null, "", `#${this.config}/cases/${encodeURIComponent(this.shown[at].id)}`);
    return this.open(at);
  }

  reveal(id) {
    const item = this.cases.find((other) => other.id === id);
    if (!item) return;
    this.choose(item.change in CHANGES ? item.change : "failed");
    this.list.scrollTop = this.open(this.shown.indexOf(item)).offsetTop;
  }
}

// An address is #CONFIG, #CONFIG/SECTION, #CONFIG/cases/ID or #/SECTION.
const articles = [...document.querySelectorAll("article")];
const browsers = new Map();
let active = articles.find((article) => "latest" in article.dataset);

function route() {
  const [config, section, id] = location.hash.slice(1).split("/").map(decodeURIComponent);
  active = articles.find((article) => article.id === config) ?? active;
  for (const article of articles) article.hidden = article !== active;
  for (const tab of document.querySelectorAll("[data-config]")) tab.setAttribute("aria-current", tab.dataset.config === active.id);
  if (active?.querySelector(".browser") && !browsers.has(active)) browsers.set(active, new Browser(active));
  if (id) browsers.get(active)?.reveal(id);
  document.getElementById(section ? `${config}/${section}` : config)?.scrollIntoView();
}

addEventListener("hashchange", route);
route();
