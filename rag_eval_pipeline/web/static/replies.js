// Labelling a random sample of replies. The page is never sent a judge's score.

import { button, count, field, fill, h, meter, onKeys, prose } from "./dom.js";
import {
  action,
  bindKeys,
  get,
  main,
  nextAfter,
  notice,
  onRename,
  post,
  reviewer,
  reviewerName,
} from "./page.js";
import { keepInView, listRow } from "./sidebar.js";

let catalogue = null;
let replies = [];
let reply = null;
let again = false; // whether to go through replies that others have labelled, too
const labelled = []; // ids, in the order in which this visit labelled them

const summary = h(".summary");
const list = h(".list");
const content = h(".content");
const actions = h(".actions");
const contexts = h(".document.contexts", { tabIndex: 0, ariaLabel: "Contexts" });
const note = h("input", { type: "text", dir: "auto", ariaLabel: "Note", placeholder: "Optional" });

const WORDS = { faithful: ["not supported", "supported"], correct: ["wrong", "correct"] };

// The reference could vouch for what the contexts lack, so it is shown after the first label.
const asksCorrect = (r) => r.faithful !== null && Boolean(r.references);
const waits = (r) => r.faithful === null || (asksCorrect(r) && r.correct === undefined);
const stateOf = (r) =>
  waits(r) ? "open" : r.faithful && r.correct !== false ? "valid" : "invalid";
const isDue = (r) => waits(r) && (again || !r.taken || r.faithful !== null);
const nextOpen = () => nextAfter(replies, replies.indexOf(reply), isDue);

const label = (kind, value) =>
  action(async () => {
    if (!reply || (kind === "correct" && !asksCorrect(reply))) return;
    const { sample, id } = reply;
    const saved = await post("labels", {
      sample,
      id,
      [kind]: value,
      reviewer: reviewer(),
      note: note.value,
    });
    Object.assign(reply, saved);
    if (labelled.at(-1) !== id) labelled.push(id);
    const differs = (other) => Object.keys(WORDS).some((k) => (other[k] ?? saved[k]) !== saved[k]);
    const names = saved.others.filter(differs).map((other) => other.reviewer ?? "Someone");
    await show(waits(reply) ? reply : nextOpen());
    const both = names.length ? ` ${names.join(" and ")} said otherwise, which is kept too.` : "";
    notice(`Saved as ${WORDS[kind][+value]}.${both}`);
  });

const skip = action(() => {
  again ||= !reply;
  return show(nextOpen());
});
const step = (by) =>
  action(() => replies.length && show(replies.at((replies.indexOf(reply) + by) % replies.length)));
const back = action(() => {
  const id = labelled.pop();
  if (!id) throw new Error("You have labelled nothing yet. Choose a reply in the list.");
  return show(replies.find((other) => other.id === id));
});

async function openSample(sample) {
  catalogue = await get("samples");
  const unfinished = catalogue.samples.find(({ done, total }) => done < total);
  sample ??= (unfinished ?? catalogue.samples[0])?.id;
  replies = sample ? await get("labels", { sample, reviewer: reviewerName() }) : [];
  labelled.length = 0;
  again = false;
  await show(replies.find(isDue));
}

async function show(next) {
  const finished = !next && replies.length && (await get("outcome", { sample: replies[0].sample }));
  reply = next;
  main.className = reply ? "three" : "two";
  drawSidebar();
  fill(
    content,
    reply ? replyView(reply) : [finished ? outcomeView(finished) : welcomeView(), drawForm()],
  );
  fill(
    actions,
    reply && [
      button(".valid", "Supported", "V", label("faithful", true)),
      button(".invalid", "Not supported", "X", label("faithful", false)),
      asksCorrect(reply) && button(".valid", "Correct", "C", label("correct", true)),
      asksCorrect(reply) && button(".invalid", "Wrong", "W", label("correct", false)),
      button("", "Skip", "S", skip),
    ],
    replies.length && button(".plain", "Back", "U", back),
  );
  const passage = (text, at) => field(`Context ${at + 1}`, prose("p", text));
  fill(
    contexts,
    reply?.contexts.length ? reply.contexts.map(passage) : h("p.quiet", "Nothing was retrieved."),
  );
  content.scrollTop = contexts.scrollTop = document.documentElement.scrollTop = 0;
}

function replyView(shown) {
  const { question, answer, references, others, note: text, source } = shown;
  note.value = text ?? "";
  const tags = (line) =>
    Object.entries(WORDS)
      .filter(([kind]) => typeof line[kind] === "boolean")
      .map(([kind, words]) => {
        const said = [words[+line[kind]], line.reviewer].filter(Boolean).join(" · ");
        return h(`span.tag.${line[kind] ? "valid" : "invalid"}`, { title: line.note ?? "" }, said);
      });
  const given = [shown, ...others].map(tags);
  return [
    h("header", h(".row", h("span.tag", source), given)),
    prose("h1.question", question),
    field("Answer", prose("p.panel.reference", answer)),
    h("p", h("strong", "Do the contexts support everything that the answer states?")),
    h(
      "p.quiet",
      "True in the world is not enough. Select words of the answer to find them in the contexts.",
    ),
    asksCorrect(shown) && [
      references.map((reference, at) =>
        field(at ? "Or" : "Reference", prose("p.panel", reference)),
      ),
      h("p", h("strong", "Does it answer the question as the reference does?")),
    ],
    field("Note", note),
  ];
}

function welcomeView() {
  return [
    h("h1", "Check the judge against your own labels"),
    h(
      "p",
      "Draw a random sample from a config's latest run, and say of each answer whether its contexts support it, and whether it is correct. The judge's scores stay hidden.",
    ),
    catalogue.by_hand &&
      h(
        "p.quiet",
        `Of no sample, and kept for rag-eval judge calibrate: ${count(catalogue.by_hand, "line")} of labels.jsonl.`,
      ),
  ];
}

function outcomeView({ corrected, supported, between_people }) {
  const left = count(replies.filter(waits).length, "reply", "replies");
  return [
    h("h1", "This sample is labelled"),
    h("p", `${supported} of ${count(replies.length, "answer")} supported. `, corrected),
    between_people.map((sentence) => h("p.people", sentence)),
    replies.some(waits) &&
      h(".row", button("", `Also label the ${left} that others did`, "S", skip)),
    h(
      "p",
      "Commit labels.jsonl, and see how well the judge agrees with ",
      h("code", "rag-eval judge calibrate"),
      ".",
    ),
  ];
}

function drawForm() {
  const config = h(
    "select",
    { ariaLabel: "Config" },
    catalogue.configs.map((name) => h("option", name)),
  );
  const size = h("input", {
    type: "number",
    min: 1,
    value: catalogue.default_size,
    ariaLabel: "Size",
  });
  const draw = action(async () => {
    const drawn = await post("samples", { config: config.value, size: size.valueAsNumber });
    await openSample(drawn[0].sample);
    if (!reply)
      notice("That sample is labelled. A larger size extends it, as far as the run allows.");
  });
  return field("Draw a sample", h(".row", config, size, button(".primary", "Draw", "", draw)));
}

function drawSidebar() {
  const done = replies.filter((r) => !isDue(r)).length;
  const sampleRow = (sample) => {
    const current = sample.id === replies[0]?.sample;
    if (current) sample.done = done;
    const name = button(
      ".link",
      sample.source,
      "",
      action(() => openSample(sample.id)),
    );
    return [
      current ? h("span", sample.source) : name,
      meter(sample.source, sample.done, sample.total),
    ];
  };
  const another = action(() => {
    reply = null;
    main.className = "two";
    fill(content, welcomeView(), drawForm());
    fill(actions);
  });
  const heading = h(
    "h2",
    replies.length ? `${done} of ${replies.length} labelled` : "No sample yet",
  );
  fill(
    summary,
    heading,
    h(".progress", catalogue.samples.map(sampleRow)),
    reply && button("", "Draw a sample", "", another),
  );
  fill(
    list,
    replies.map((r) =>
      listRow(
        r.question,
        stateOf(r),
        r === reply,
        action(() => show(r)),
      ),
    ),
  );
  keepInView(list);
}

/** Marks, in the contexts, the words that are selected in the answer. */
function highlightSelection() {
  const selection = getSelection();
  const words = content.contains(selection.anchorNode)
    ? `${selection}`.match(/[\p{L}\p{N}]{4,}|\p{N}+/gu)
    : null;
  const ranges = [...contexts.querySelectorAll("p")].flatMap(({ firstChild: node }) =>
    words && node
      ? [...node.data.matchAll(new RegExp(words.join("|"), "giu"))].map(({ 0: word, index }) => {
          const ends = { startOffset: index, endOffset: index + word.length };
          return new StaticRange({ startContainer: node, endContainer: node, ...ends });
        })
      : [],
  );
  CSS.highlights?.set("selected", new Highlight(...ranges));
}

bindKeys([
  [["V", "Y"], "Supported: the contexts hold all that the answer states", label("faithful", true)],
  [["X", "N"], "Not supported", label("faithful", false)],
  [["C"], "Correct: it answers as the reference does", label("correct", true)],
  [["W"], "Wrong", label("correct", false)],
  [["S"], "Skip to the next reply without a label", skip],
  [["U"], "Go back to the reply that you labelled last, to change its label", back],
  [["J", "→"], "Next reply in the list", step(1)],
  [["K", "←"], "Previous reply in the list", step(-1)],
]);
onKeys(note, ["Enter"], () => note.blur());
document.addEventListener("selectionchange", highlightSelection);

onRename(action(() => openSample(replies[0]?.sample)));

await action(async () => {
  await openSample().catch((error) => {
    main.className = "two";
    fill(content, h("h1", "The labels cannot be read"), h("p", error.message));
  });
  fill(
    main,
    h("article.card", content, actions),
    h("section.source", contexts),
    h("aside", summary, list),
  );
})();
