// The review page: one case at a time, each decision saved at once.

import { Editor, caseView, needsLabels, staleWords } from "./card.js";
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

let overview = null;
let query = "";
let found = null; // the cases that match `query`, listed in place of the queue
let shown = null;
let editor = null;
let quoteAt = 0;

const entries = () => found ?? overview.queue;
const position = () => entries().findIndex(({ id }) => id === shown?.case.id);
const nextOpen = () => nextAfter(entries(), position(), ({ state }) => state === "open")?.id;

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
  if (needsLabels(shown)) return startEditing();
  const doubt = staleWords(shown);
  if (!doubt || (await dialog("Is the reference still right?", doubt, "Valid")))
    await decide("valid");
});
const reject = onCase(() => decide("invalid"));
const edit = onCase(startEditing);
const save = action(() => editor && decide("valid", editor.edit));
const cancel = leaving(() => editor && show(shown.case.id));
const skip = onCase(() => show(nextOpen()));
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
  const { ready, blocking, next } = overview;
  if (blocking) throw new Error(`First decide on the ${count(blocking, "case")} still waiting.`);
  if (!ready) throw new Error("There is nothing new to freeze.");
  if (!(await dialog(`Freeze ${next}?`, freezeSummary(overview), "Freeze"))) return;
  notice(`Checking and freezing ${next}…`, "working");
  const { label, cases, warnings } = await post("freeze", { name: next });
  await reload();
  await show();
  const doubts = warnings.map((warning) => ` Does not hold: ${warning}.`).join("");
  notice(`Froze ${label} with ${count(cases, "case")}.${doubts}`, doubts && "warning");
});

const sidebar = new Sidebar({ open: leaving(show), find, freeze });
const source = new SourcePane((passage, replace) => {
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
  await show(nextOpen() ?? overview.queue.find(({ state }) => state === "open")?.id);
  document.activeElement.blur(); // or the next keys would go on into the search box
  const grown = overview.queue.length - before;
  const more =
    grown > 0 ? ` Too many defects in ${current.type}: ${count(grown, "more case")} drawn.` : "";
  notice(`${changes ? "Edit saved" : `Saved as ${decision}`}.${more}`);
}

/** Shows the case as it is now if someone else has changed it. An edit in hand is kept. */
async function catchUp() {
  const today = await get("case", { case_id: shown.case.id });
  if (today.revision === shown.revision) return;
  if (editor) shown = today;
  else await show(today.case.id);
}

async function reload(request = get("overview")) {
  overview = await request;
  if (found) found = await get("cases", { query });
}

async function find(typed) {
  query = typed.trim();
  const matches = query ? await get("cases", { query }).catch(complain) : null;
  if (query !== typed.trim()) return;
  found = matches;
  drawSidebar();
}

/** Shows a case or, without one, how the review stands. */
async function show(id) {
  shown = id ? await get("case", { case_id: id }) : null;
  editor = null;
  quoteAt = 0;
  history.replaceState(null, "", id ? `#${encodeURIComponent(id)}` : location.pathname);
  main.className = shown ? "three" : "two";
  drawSidebar();
  fill(
    content,
    shown ? caseView(shown, (item) => source.reveal(item)) : finishView(overview, freeze),
  );
  const label = shown && needsLabels(shown);
  fill(
    actions,
    shown && [
      label ? button(".primary", "Label", "E", edit) : button(".valid", "Valid", "V", accept),
      button(".invalid", "Invalid", "X", reject),
      !label && button("", "Edit", "E", edit),
      button("", "Skip", "S", skip),
    ],
    button(".plain", "Undo", "U", undo),
  );
  content.scrollTop = document.documentElement.scrollTop = 0;
  if (shown) await source.showCase(shown.case);
}

function startEditing() {
  editor = new Editor(shown, overview.types, source);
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

/** Takes in what sensors, commands and other reviewers have done meanwhile. */
async function poll() {
  const before = overview;
  const latest = !document.hidden && !busy() && (await get("overview").catch(() => null));
  if (latest && before === overview && JSON.stringify(latest) !== JSON.stringify(before)) {
    await action(async () => {
      await reload(latest);
      if (shown) drawSidebar();
      else await show(nextOpen());
      if (before && latest.frozen !== before.frozen) notice(`Golden ${latest.frozen} was frozen.`);
    })();
  }
  setTimeout(poll, POLL_MS);
}

bindKeys([
  [["V"], "Valid: the question makes sense alone, and its labels are right", accept],
  [["X", "I"], "Invalid: leave it out of the set", reject],
  [["E"], "Edit the question, reference, evidence or type", edit],
  [["Ctrl+Enter"], "Save the edit", save],
  [["Esc"], "Leave a text box; then, cancel the edit", cancel],
  [["S"], "Skip to the next open case", skip],
  [["U"], "Undo your last decision", undo],
  [["J", "→"], "Next case in the list", step(1)],
  [["K", "←"], "Previous case in the list", step(-1)],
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

await action(async () => {
  await reload();
  fill(main, card, source.element, sidebar.element);
  await show(decodeURIComponent(location.hash.slice(1)) || nextOpen()).catch(() =>
    show(nextOpen()),
  );
})();
setTimeout(poll, POLL_MS);
