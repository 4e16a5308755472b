// The review page: one case at a time, each decision saved at once.

import { Editor, caseView, needsLabels, staleWords } from "./card.js";
import { Choice } from "./choice.js";
import { button, count, fill, h } from "./dom.js";
import { finishView, freezeSummary } from "./finish.js";
import {
  action,
  bindKeys,
  busy,
  complain,
  dialog,
  get,
  main,
  nextAfter,
  notice,
  post,
  reviewer,
} from "./page.js";
import { Sidebar } from "./sidebar.js";
import { SourcePane } from "./source.js";

const POLL_MS = 3000;
const CHOOSE_FIRST = "Two changes to this case disagree. First choose one, by its number.";

let overview = null;
let found = null; // the cases that match "Find any case", listed in place of the queue
let shown = null;
let editor = null;
let choice = null; // between the sides of the shown case's conflicts
let quoteAt = 0;

const entries = () => found ?? overview.queue;
const position = () => entries().findIndex(({ id }) => id === shown?.case.id);
const isOpen = ({ state }) => state === "open";
const nextOpen = () =>
  (nextAfter(entries(), position(), isOpen) ?? overview.queue.find(isOpen))?.id;

/** An action on the case that is shown, and not while it is edited. */
const onCase = (work) => action(() => shown && !editor && work());

/** An action that leaves the editor, after asking if that loses something. */
const leaving = (work) =>
  action(async (...inputs) => {
    const warning = h("p", "Your changes to this case have not been saved.");
    if (editor?.dirty && !(await dialog("Discard the edit?", warning, "Discard"))) return;
    await work(...inputs);
  });

const accept = onCase(async () => {
  if (choice || needsLabels(shown)) return startEditing();
  const doubt = staleWords(shown);
  if (!doubt || (await dialog("Is the reference still right?", doubt, "Valid")))
    await decide("valid");
});
const reject = onCase(() => decide("invalid"));
const edit = onCase(startEditing);
const confirm = onCase(() => {
  const { evidence, unanswerable } = shown.proposal ?? {};
  return evidence && decide("valid", unanswerable ? { type: "unanswerable" } : { evidence });
});
const choose = (side) =>
  onCase(async () => {
    const chosen = choice?.choose(side);
    if (!chosen) return;
    const { included = true, ...fields } = chosen;
    await (included ? decide("valid", fields) : decide("invalid"));
  });
const save = action(() => editor && decide("valid", editor.edit));
const cancel = leaving(() => editor && show(shown.case.id));
const skip = action(() => !editor && show(nextOpen()));
const step = (by) => leaving(() => entries().length && show(entries().at(neighbour(by)).id));
const neighbour = (by) => (position() < 0 ? Math.min(by, 0) : (position() + by) % entries().length);

const nextQuote = action(() => {
  const quotes = (editor ?? shown?.case)?.evidence.flatMap((e) => [e, ...(e.alternatives ?? [])]);
  const placed = quotes?.filter((item) => item.doc_id) ?? [];
  return placed.length && source.reveal(placed[++quoteAt % placed.length]);
});

const undo = leaving(async () => {
  const { case_id } = await post("undo", { reviewer: reviewer() });
  await reload();
  await show(case_id);
  notice("Decision undone.");
});

const freeze = leaving(async () => {
  await reload();
  drawSidebar();
  const { ready, blocking, next, revision } = overview;
  if (blocking) throw new Error(`First decide on the ${count(blocking, "case")} still waiting.`);
  if (!ready) throw new Error("There is nothing new to freeze.");
  if (!(await dialog(`Freeze ${next}?`, freezeSummary(overview), "Freeze"))) return;
  notice(`Checking and freezing ${next}…`, "working");
  const { label, cases, warnings } = await post("freeze", { name: next, revision });
  await reload();
  await show();
  const doubts = warnings.map((warning) => ` Advised, but not so yet: ${warning}.`).join("");
  notice(`Froze ${label} with ${count(cases, "case")}.${doubts}`, doubts && "warning");
});

const openFound = leaving(async () => {
  await find();
  if (!found?.length) return;
  sidebar.box.blur();
  await show(found[Math.max(0, position())].id);
});
const openAddress = leaving(() => {
  const instead = (error) => show(nextOpen()).then(() => complain(error));
  return show(decodeURIComponent(location.hash.slice(1)) || nextOpen()).catch(instead);
});

const sidebar = new Sidebar({ open: leaving(show), find, choose: openFound, step, freeze });
const source = new SourcePane((passage, replace) => {
  if (choice) return complain(new Error(CHOOSE_FIRST));
  if (!editor) startEditing();
  editor.use(passage, replace);
  editor.focus(true);
});
const content = h(".content");
const actions = h(".actions");
const card = h("article.card", content, actions);

async function decide(decision, changes) {
  const { case: current, revision } = shown;
  const asked = { case_id: current.id, decision, edit: changes, revision, reviewer: reviewer() };
  const before = overview.queue.length;
  try {
    await reload(post("decisions", asked));
  } catch (error) {
    await catchUp().catch(() => {});
    throw error;
  }
  document.activeElement.blur(); // or the next keys would go on into the search box
  if (overview.unseen.length) {
    const others = overview.unseen.join(" and ");
    await show(current.id);
    const result = choice ? "Both sides are kept: choose one." : "This is the case with both.";
    return notice(`Saved, but it was changed meanwhile by ${others}. ${result}`, "warning");
  }
  await show(nextOpen());
  const grown = overview.queue.length - before;
  const more =
    grown > 0 ? ` Too many defects in ${current.type}: ${count(grown, "more case")} drawn.` : "";
  notice(`${changes ? "Edit saved" : `Saved as ${decision}`}.${more}`);
}

/** Shows the case again if its quotes have changed in the corpus. An edit in hand is kept. */
async function catchUp() {
  const today = await get("case", { case_id: shown.case.id, revision: shown.revision });
  if (today.revision === shown.revision) return;
  const typed = editor?.edit;
  await draw(today);
  if (typed) startEditing(typed);
}

async function reload(request = get("overview")) {
  overview = await request;
  if (found) await find();
}

async function find() {
  const query = sidebar.box.value.trim();
  const matches = query ? await get("cases", { query }).catch(complain) : null;
  if (query !== sidebar.box.value.trim()) return;
  found = matches;
  drawSidebar();
}

/** Shows a case or, without one, how the review stands. */
async function show(id) {
  await draw(id ? await get("case", { case_id: id }) : null);
}

/** What a case that has a reference and no evidence probably rests on, if anything. */
async function proposalFor({ case: { id, type, reference, evidence }, conflicts, gone }) {
  const lacking = reference && type !== "unanswerable" && !evidence.length && !gone.length;
  if (!lacking || Object.keys(conflicts).length) return null;
  const proposal = await get("proposal", { case_id: id });
  return proposal.unanswerable || proposal.evidence.length ? proposal : null;
}

async function draw(next) {
  shown = next && { ...next, proposal: await proposalFor(next) };
  editor = null;
  choice = shown && Choice.among(shown.conflicts, (side) => choose(side)());
  quoteAt = 0;
  const address = shown ? `#${encodeURIComponent(shown.case.id)}` : location.pathname;
  history.replaceState(null, "", address);
  main.className = shown && overview.has_corpus ? "three" : "two";
  drawSidebar();
  const reveal = (item) => source.reveal(item);
  fill(
    content,
    shown ? caseView(shown, reveal, choice?.element, confirm) : finishView(overview, freeze, skip),
  );
  const label = shown && needsLabels(shown);
  const approve = label
    ? button(".primary", "Label", "E", edit)
    : button(".valid", "Valid", "V", accept);
  fill(
    actions,
    shown && [
      !choice && approve,
      button(".invalid", "Invalid", "X", reject),
      !choice && !label && button("", "Edit", "E", edit),
      button("", "Skip", "S", skip),
    ],
    button(".plain", "Undo", "U", undo),
  );
  content.scrollTop = document.documentElement.scrollTop = 0;
  if (shown && overview.has_corpus) await source.showCase(shown.case, shown.proposal);
}

function startEditing(typed) {
  if (choice) throw new Error(CHOOSE_FIRST);
  editor = new Editor(shown, overview.types, source, typed);
  fill(content, editor.nodes);
  fill(
    actions,
    button(".primary", "Save", "Ctrl+Enter", save),
    button("", "Cancel", "Esc", cancel),
  );
  editor.focus(needsLabels(shown) || shown.drift.length > 0);
}

function drawSidebar() {
  sidebar.draw(overview, entries(), shown?.case.id);
}

const differs = (a, b) =>
  Object.keys(a).some((k) => JSON.stringify(a[k]) !== JSON.stringify(b?.[k]));

/** Takes in what sensors, commands and other reviewers have done meanwhile. */
async function poll() {
  const before = overview;
  const latest = !document.hidden && !busy() && (await get("overview").catch(() => null));
  if (latest && before === overview && !busy() && differs(latest, before)) {
    overview = latest;
    await (shown ? find() : action(() => show(nextOpen()))());
    if (before && latest.frozen !== before.frozen) notice(`Golden ${latest.frozen} was frozen.`);
  }
  setTimeout(poll, POLL_MS);
}

bindKeys([
  [["V"], "Valid: the question makes sense alone, and its labels are right", accept],
  [["C"], "Confirm the proposed evidence, which also says that the case is valid", confirm],
  [["X", "I"], "Invalid: leave it out of the set", reject],
  [["E"], "Edit the question, reference, evidence or type", edit],
  [["Ctrl+Enter"], "Save the edit", save],
  [["Esc"], "Leave a text box; then, cancel the edit", cancel],
  [[..."123456789"], "Choose a side of a conflict", (key) => choose(key - 1)()],
  [["S"], "Skip to the next open case", skip],
  [["U"], "Undo your last decision", undo],
  [["J", "→"], "Next case in the list", step(1)],
  [["K", "←"], "Previous case in the list", step(-1)],
  [["G"], "Find any case. ↑ ↓ choose, Enter goes on with it", () => sidebar.box.select()],
  [["N"], "Show the next quote in its document", nextQuote],
  [
    ["/", "Ctrl+K"],
    "Search the corpus. ↑ ↓ choose, Enter adds, Shift+Enter replaces",
    () => source.box.select(),
  ],
  [["A"], "Add the selected words as evidence", action(() => shown && source.use(false))],
  [["R"], "Replace the evidence with the selected words", action(() => shown && source.use(true))],
  [["F"], "Freeze the next version", freeze],
]);
addEventListener("beforeunload", (event) => editor?.dirty && event.preventDefault());
addEventListener("hashchange", () => openAddress());

await action(async () => {
  await reload();
  fill(main, card, source.element, sidebar.element);
})();
if (overview) await openAddress();
setTimeout(poll, POLL_MS);
