// The corpus beside a case: its document with the quotes marked, search, and picking evidence.

import { button, fill, h, onKeys, prose } from "./dom.js";
import { complain, get } from "./page.js";
import { marked, selectedQuote, spanOf } from "./text.js";

const SEARCH_AFTER_MS = 200;

export class SourcePane {
  #evidence = [];
  #hits = [];
  #query = "";
  #source = null;
  #current = null;
  #picked = null;
  #turn = 0; // answers can arrive out of order, and only the latest request's may be shown
  #timer;
  #searching;

  /** `onUse(evidence, replace)` is called when the reviewer takes a passage. */
  constructor(onUse) {
    this.onUse = onUse;
    this.box = h("input", {
      type: "search",
      placeholder: "Search the corpus  ( / )",
      ariaLabel: "Search the corpus",
      dir: "auto",
      oninput: () => this.#searchSoon(),
    });
    onKeys(this.box, ["ArrowDown", "ArrowUp"], ({ key }) => this.#step(key === "ArrowUp" ? -1 : 1));
    onKeys(this.box, ["Enter"], ({ shiftKey }) => this.#useTyped(shiftKey));
    this.hitList = h(".hits");
    this.title = h(".source-title");
    this.text = h(".document", { tabIndex: 0, ariaLabel: "Document" });
    this.pickBar = h(".pick");
    const parts = [h(".search", this.box), this.hitList, this.title, this.text, this.pickBar];
    this.element = h("section.source", { ariaLabel: "Corpus" }, parts);
    document.addEventListener("selectionchange", () => {
      const quote = this.#source && selectedQuote(this.text, this.#source);
      if (quote) this.#pick(quote);
    });
  }

  /** Shows a case's first quote or, where it has none, what comes closest to its question. */
  async showCase({ evidence, question }, proposal) {
    clearTimeout(this.#timer);
    this.#evidence = evidence;
    this.box.value = this.#query = "";
    this.#list([]);
    this.#pick(null);
    const first = evidence.find((item) => item.doc_id) ?? proposal?.evidence[0];
    if (first) await this.reveal(first);
    else await this.#search(question.slice(0, 2000), "Closest passages to the question");
  }

  setEvidence(evidence) {
    this.#evidence = evidence;
    this.#draw();
  }

  /** Opens the document of a passage, and scrolls to it. */
  async reveal(passage) {
    const turn = ++this.#turn;
    const source = await get("document", { doc_id: passage.doc_id }).catch(complain);
    if (turn !== this.#turn) return;
    this.#source = source;
    this.#current = passage;
    this.#draw();
    const mark = this.text.querySelector(".current");
    const room = this.text.clientHeight / 3;
    this.text.scrollTop = mark ? mark.offsetTop - room : 0;
  }

  /** Hands over the passage that is selected, or the search result that is chosen. */
  use(replace) {
    if (!this.#picked) throw new Error("Select words in the document, or search, first.");
    const picked = this.#picked;
    getSelection().removeAllRanges();
    this.#pick(null);
    this.onUse(picked, replace);
  }

  #draw() {
    if (!this.#source) return [this.title, this.text].forEach((part) => fill(part));
    const { id, title, text } = this.#source;
    const quotes = this.#evidence.flatMap((item) => [item, ...(item.alternatives ?? [])]);
    const here = (item) => item?.quote && item.doc_id === id;
    const marks = quotes.filter(here).map((item) => spanOf(text, item, "quote"));
    if (here(this.#current)) marks.push(spanOf(text, this.#current, "current"));
    fill(this.title, title && prose("strong", title), prose("code", id));
    fill(this.text, marked(text, marks));
  }

  #searchSoon() {
    this.#pick(null);
    this.#turn += 1;
    this.#query = null;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#searchTyped(), SEARCH_AFTER_MS);
  }

  #searchTyped() {
    clearTimeout(this.#timer);
    this.#query = this.box.value;
    if (this.#query.trim()) this.#searching = this.#search(this.#query, "Results").catch(complain);
    else this.#list([]);
  }

  async #search(query, heading) {
    const turn = ++this.#turn;
    const hits = await get("search", { query });
    if (turn !== this.#turn) return;
    this.#list(hits, hits.length ? heading : "No passage holds any of these words");
    if (hits.length) return this.#choose(hits[0]);
    this.#pick(null);
    if (!this.#evidence.length) this.#source = null;
    this.#draw();
  }

  #list(hits, heading) {
    this.#hits = hits;
    const row = (hit) =>
      h(
        "button.hit",
        { onclick: () => this.#choose(hit) },
        prose("span", hit.quote),
        h("code", hit.doc_id),
      );
    fill(this.hitList, heading && h("h3", heading), hits.map(row));
  }

  async #choose(hit) {
    this.hitList.querySelectorAll(".hit").forEach((row, at) => {
      row.ariaCurrent = this.#hits[at] === hit;
      if (this.#hits[at] === hit) this.hitList.scrollTop = row.offsetTop - 2 * row.offsetHeight;
    });
    this.#pick(hit);
    await this.reveal(hit);
  }

  #pick(passage) {
    this.#picked = passage;
    const add = button(".primary", "Add as evidence", "A", () => this.use(false));
    const replace = button("", "Replace evidence", "R", () => this.use(true));
    const hint = h("span.quiet", "Select words in the document to use them as evidence.");
    const actions = [add, this.#evidence.length && replace];
    fill(this.pickBar, passage ? [prose("q", passage.quote), actions] : hint);
  }

  #step(by) {
    const at = this.#hits.indexOf(this.#picked) + by;
    if (this.#hits.length) this.#choose(this.#hits.at(at % this.#hits.length));
  }

  /** Takes the result of what the box holds, even if that has yet to arrive. */
  async #useTyped(replace) {
    if (this.#query === null) this.#searchTyped();
    const query = this.#query;
    await this.#searching;
    if (query === this.#query && this.#picked) this.use(replace);
  }
}
