// One case, to read or to edit.

import { button, field, fill, h, percent, prose, when } from "./dom.js";

const UNANSWERABLE = "unanswerable";
const ALTERNATIVES = "Also acceptable";
const DIFF_TAGS = { same: "span", removed: "del", added: "ins" };

/** Whether a case lacks the labels that it needs before anyone can call it valid. */
export function needsLabels({ case: { type, reference, evidence }, reason, state, gone }) {
  if (type === UNANSWERABLE || (state !== "open" && state !== "invalid")) return false;
  if (reason === "trace") return !(reference && evidence.length);
  return gone.length > 0 || !(reference || evidence.length);
}

export function caseView(shown, reveal, choice, confirm) {
  const { question, reference, alternatives = [], evidence, type } = shown.case;
  const others = alternatives.map((text) => prose("p", text));
  const quotes = evidence.map((item) => quoteView(item, reveal));
  const labels = [
    field("Reference", reference ? prose("p.reference", reference) : h("p.quiet", "None yet.")),
    staleWords(shown),
    others.length > 0 && field(ALTERNATIVES, others),
    shown.proposal
      ? proposalView(shown.proposal, reveal, confirm)
      : field("Evidence", quotes.length ? quotes : h("p.quiet", "None yet.")),
  ];
  const refusal = h("p", "The corpus should not answer this. If a passage does, it is invalid.");
  return [
    heading(shown),
    prose("h1.question", question),
    choice,
    background(shown),
    type === UNANSWERABLE ? field("Expected: a refusal", refusal) : labels,
    provenance(shown.case),
  ];
}

export class Editor {
  /** `typed` is an edit in hand, to go on with. */
  constructor(shown, types, source, typed = {}) {
    const { case: given, gone } = shown;
    this.gone = gone;
    this.opened = { alternatives: [], ...given, reference: given.reference ?? "" };
    this.opened.evidence = [...given.evidence, ...gone];
    const { question, reference, type, evidence, must_pass } = { ...this.opened, ...typed };
    this.source = source;
    this.question = h("textarea", { value: question, dir: "auto", ariaLabel: "Question" });
    this.reference = h("textarea", { value: reference, dir: "auto", ariaLabel: "Reference" });
    const others = (typed.alternatives ?? this.opened.alternatives).join("\n");
    this.others = h("textarea", { value: others, dir: "auto", ariaLabel: ALTERNATIVES });
    this.type = h(
      "select",
      { ariaLabel: "Type" },
      types.map((name) => h("option", name)),
    );
    this.type.value = type;
    this.mustPass = h("input", { type: "checkbox", checked: must_pass });
    this.quotes = h("div");
    const labels = h(".labels", field("Reference", this.reference), staleWords(shown));
    if (this.opened.alternatives.length) {
      labels.append(field(`${ALTERNATIVES}, one on each line`, this.others));
    }
    labels.append(field("Evidence", this.quotes));
    this.type.onchange = () => (labels.hidden = this.type.value === UNANSWERABLE);
    this.type.onchange();
    this.#setEvidence(evidence);
    const pass = h(
      "label",
      { title: "Failing this one case blocks a release" },
      this.mustPass,
      " Must pass",
    );
    this.nodes = [
      h(".row", this.type, pass),
      field("Question", this.question),
      background(shown),
      labels,
    ];
  }

  /** Only the fields that were changed. */
  get edit() {
    const [old, typed] = [this.opened.alternatives, this.others.value];
    const lines = typed.split("\n").filter((line) => line.trim());
    const fields = {
      question: this.question.value,
      reference: this.reference.value,
      alternatives: typed === old.join("\n") ? old : lines,
      type: this.type.value,
      evidence: this.evidence,
      must_pass: this.mustPass.checked,
    };
    const changed = ([name, value]) => JSON.stringify(value) !== JSON.stringify(this.opened[name]);
    const edit = Object.fromEntries(Object.entries(fields).filter(changed));
    // The reviewer saw these beside the new reference, so they stand. Otherwise they would go.
    if (edit.reference && old.length) edit.alternatives = fields.alternatives;
    return edit;
  }

  get dirty() {
    return Object.keys(this.edit).length > 0;
  }

  focus(onReference) {
    const box = onReference && this.type.value !== UNANSWERABLE ? this.reference : this.question;
    box.focus();
    box.selectionStart = box.value.length;
  }

  use(passage, replace) {
    if (this.type.value === UNANSWERABLE) this.type.value = "factual";
    this.type.onchange();
    const others = this.evidence.filter(
      (e) => e.doc_id !== passage.doc_id || e.quote !== passage.quote,
    );
    this.#setEvidence([...(replace ? [] : others), passage]);
  }

  #setEvidence(evidence) {
    this.evidence = evidence;
    this.source.setEvidence(evidence.filter((item) => !this.gone.includes(item)));
    const remove = (item) =>
      button(".plain", "Remove", "", () => this.#setEvidence(evidence.filter((e) => e !== item)));
    const quotes = evidence.map((item) =>
      this.gone.includes(item)
        ? h(
            "figure.evidence",
            prose("del", item.quote),
            h("figcaption", `Gone from ${item.doc_id}`, remove(item)),
          )
        : quoteView(item, (e) => this.source.reveal(e), remove(item)),
    );
    const hint = "Select words in the document, or search with Ctrl+K and press Enter.";
    fill(this.quotes, quotes.length ? quotes : h("p.quiet", hint));
  }
}

function proposalView({ evidence, confidence, unanswerable }, reveal, confirm) {
  const none = h("p", "The reference says that the corpus has no answer. Make it unanswerable?");
  return field(
    `Proposed ${unanswerable ? "type" : "evidence"} · ${percent(confidence)} confidence`,
    unanswerable ? none : evidence.map((item) => quoteView(item, reveal)),
    h(".row", button(".primary", "Confirm", "C", confirm)),
  );
}

function heading({ case: { type, must_pass }, state, decision, why }) {
  const decided =
    state !== "open" && decision && h(`span.tag.${state}`, `${state} · ${decision.reviewer}`);
  const tags = [h("span.tag", type), must_pass && h("span.tag.edited", "must pass"), decided];
  return h("header", h(".row", tags), why && h("p.quiet.why", why));
}

function quoteView(item, reveal, extra) {
  const link = ({ doc_id, chunk_id }, passage) =>
    doc_id ? button(".link", doc_id, "", () => reveal(passage)) : h("code", `chunk ${chunk_id}`);
  const others = (item.alternatives ?? []).map((other) => [" or ", link(other, other)]);
  const whole = h("p.quiet", item.chunk_id ? "A chunk of your index." : "The whole document.");
  const place = h("span", link(item, item), others, item.grade === 0 && " (not relevant)");
  return h(
    "figure.evidence",
    item.quote ? prose("blockquote", item.quote) : whole,
    h("figcaption", place, extra),
  );
}

function background({ asides, drift, seen }) {
  const diff = ({ doc_id, gone, edits }) =>
    field(
      `${gone ? "Gone from" : "Reworded in"} the corpus`,
      prose(
        "p.panel.diff",
        edits.map(([kind, text]) => h(DIFF_TAGS[kind], text)),
      ),
      h("code.quiet", doc_id),
    );
  const aside = ([name, words]) => field(name, prose("p.panel", words));
  return [Object.entries(asides).map(aside), drift.map(diff), seen && seenView(seen)];
}

function seenView({ time, answer, contexts, rating, comment, faithfulness, unsupported }) {
  const facts = [
    when(time),
    rating !== null && `rated ${rating}`,
    faithfulness !== null && `faithfulness ${percent(faithfulness)}`,
  ];
  const context = ({ doc_id, id, text }) =>
    h("li", h("code.quiet", doc_id ?? id), prose("p", text));
  return field(
    "What the user was told",
    h(
      ".panel.told",
      answer ? prose("p", answer) : h("p.quiet", "No answer."),
      comment && h("p", h("span.quiet", "Their comment: "), h("bdi", comment)),
      unsupported.map((claim) => h("p", h("span.quiet", "Unsupported: "), h("bdi", claim))),
      h("p.quiet", facts.filter(Boolean).join(" · ")),
      contexts.length &&
        h(
          "details",
          h("summary", `Retrieved (${contexts.length})`),
          h("ol", contexts.map(context)),
        ),
    ),
  );
}

export function staleWords({ stale_words: words }) {
  const quoted = words.map((word) => `“${word}”`).join(", ");
  return (
    words.length && h("p.warning", `The reference says ${quoted}, and the quote no longer does.`)
  );
}

function provenance({ id, origin, split, human_verified, reviewer }) {
  const source =
    origin &&
    `${{ model: "written by", file: "from", trace: "trace" }[origin.kind]} ${origin.name}`;
  const facts = [id, source, split, human_verified && `verified by ${reviewer}`];
  return h("p.quiet.provenance", facts.filter(Boolean).join(" · "));
}
