// Ruling on the judge's scores behind a verdict: the baseline's reply beside the candidate's.

import { button, count, field, fill, h, onKeys, prose, when } from "./dom.js";
import { action, bindKeys, get, main, nextAfter, notice, post, reviewer } from "./page.js";
import { keepInView, listRow } from "./sidebar.js";

let appeal = null;
let at = -1; // in `appeal.points`
let side = "candidate"; // whose reply the keys rule on
let unexplained = null; // a ruling against the judge, which waits for its note

const summary = h(".summary");
const list = h(".list");
const content = h(".content");
const actions = h(".actions");
const note = h("input.note", { type: "text", dir: "auto", ariaLabel: "Note", placeholder: "Note" });

const command = (text) => h("code", `rag-eval ${text}`);
const marks = (value) => (value === null ? "no score" : `${+value.toFixed(2)}`);
const stateOf = ({ good }) => (good === null ? "open" : good ? "valid" : "invalid");
const isOpen = ({ candidate }) => candidate.good === null;
const nextOpen = () => appeal.points.indexOf(nextAfter(appeal.points, at, isOpen));

const rule = (good) =>
  action(async () => {
    const point = appeal?.points[at];
    if (!point) return;
    const { content, saw, score, if_good, if_bad } = point[side];
    const overrules = good !== null && (good ? if_good : if_bad) !== score.value;
    if (overrules && !note.value.trim()) {
      unexplained = good;
      note.focus();
      return notice("Say why the judge is wrong, and press Enter.");
    }
    const { config } = appeal;
    const said = { good, note: note.value, reviewer: reviewer(), saw };
    appeal = await post("rulings", { config, content, metric: point.metric, ...said });
    const disputed = good !== null && appeal.points[at]?.[side].good === null;
    if (disputed || good === null || side === "baseline") show(at, side);
    else show(appeal.verdict === "pass" ? -1 : nextOpen());
    if (disputed) notice("Saved, but someone has ruled otherwise. Read theirs first.", "warning");
    else notice(good === null ? "Ruling withdrawn." : "Ruling saved.");
  });

const skip = action(() => appeal && show(nextOpen()));
const step = (by) =>
  action(
    () =>
      appeal?.points.length &&
      show((Math.max(at, -by) + by + appeal.points.length) % appeal.points.length),
  );
const turn = action(
  () => appeal?.points[at]?.baseline && show(at, side === "baseline" ? "candidate" : "baseline"),
);
const open = action(async (config) => {
  try {
    appeal = await get("appeal", config ? { config } : {});
  } catch (error) {
    return fill(content, h("h1", "There is nothing to rule on"), h("p", error.message));
  }
  at = -1;
  show(appeal.verdict === "pass" ? -1 : nextOpen());
});

function show(index, whose = "candidate") {
  [at, side, unexplained, note.value] = [index, whose, null, ""];
  const point = appeal.points[at];
  drawSidebar();
  fill(content, point ? pointView(point) : outcomeView());
  fill(
    actions,
    point && [
      button(".valid", "Full marks", "V", rule(true)),
      button(".invalid", "Fails", "X", rule(false)),
      note,
      point[side].rulings.length && button("", "Withdraw", "U", rule(null)),
      button("", "Skip", "S", skip),
    ],
  );
  note.blur();
  content.scrollTop = 0;
}

function pointView(point) {
  const { question, references, asides, metric, meaning, must_pass, case_id } = point;
  const tags = [h("span.tag", metric), must_pass && h("span.tag.edited", "must pass")];
  return [
    h("header", h(".row", tags), h("p.quiet.why", meaning)),
    Object.entries(asides).map(([name, words]) => field(name, prose("p.panel", words))),
    prose("h1.question", question),
    references.map((text, n) => field(n ? "Or" : "Reference", prose("p", text))),
    h(".pair", replyView(point.baseline, "baseline"), replyView(point.candidate, "candidate")),
    h("p.quiet.provenance", case_id),
  ];
}

function replyView(reply, whose) {
  if (!reply) return h("section.reply", h("h3", whose), h("p.quiet", "It had no such score."));
  const { answer, score, contexts, rulings, good } = reply;
  const claim = ({ text, supported, passage, reason }) =>
    h(
      ".claim",
      h(`span.dot.${supported ? "valid" : "invalid"}`, supported ? "✓" : "✕"),
      h(
        "div",
        prose("p", text),
        [passage, reason].map((why) => why && prose("p.quiet", why)),
      ),
    );
  const ruling = ({ good, reviewer: by, at: time, note: text }) =>
    prose(
      `p.panel.${stateOf({ good })}`,
      `${by}, ${when(time)}: ${good ? "full marks" : "fails"}${text ? `. ${text}` : ""}`,
    );
  const source = ({ doc_id, id, text }) => h("li", h("code.quiet", doc_id ?? id), prose("p", text));
  const choose = whose !== side && button(".link", "Rule on this one", "B", turn);
  return h(
    "section.reply",
    { ariaCurrent: whose === side },
    h(".row", h("h3", `${whose} · judge: ${marks(score.value)}`), choose),
    answer ? prose("p.reference", answer) : h("p.quiet", "No answer."),
    rulings.map(ruling),
    rulings.length &&
      good === null &&
      h("p.warning", "These disagree, so the judge's score stands."),
    score.reason && prose("p.quiet", score.reason),
    score.claims.length && field("Claims", score.claims.map(claim)),
    contexts.length && field("Sources", h("ol", contexts.map(source))),
  );
}

function outlook() {
  const { fewest, points, unlisted, verdict } = appeal;
  if (verdict === "pass") return "";
  if (fewest === null) return "No ruling that is left can make this a pass.";
  const left = count(points.filter(isOpen).length + unlisted, "open score");
  return `${count(fewest, "ruling")} could make this a pass, of ${left}.`;
}

function outcomeView() {
  const { config, verdict, reason, recorded } = appeal;
  const next = verdict === "pass" && recorded ? "deploy" : "gate";
  return [
    h("h1", `${recorded ? "The verdict is" : "With these rulings it would be"}: ${verdict}`),
    h("p", reason, " ", outlook()),
    h(
      "p",
      "Commit the golden/ folder, which holds the rulings. Next: ",
      command(`${next} ${config}`),
    ),
  ];
}

function drawSidebar() {
  const { config, configs, verdict, reason, points, unlisted } = appeal;
  const other = (name) => name !== config && button(".link", name, "", () => open(name));
  const tone = { pass: "valid", blocked: "invalid", undecided: "edited" }[verdict];
  fill(
    summary,
    h(".row", h("h2", config), h(`span.tag.${tone}`, verdict), configs.map(other)),
    h("p.quiet", reason),
    h("p.outlook", h("strong", outlook())),
  );
  const row = ({ question, candidate }, n) =>
    listRow(
      question,
      stateOf(candidate),
      n === at,
      action(() => show(n)),
    );
  fill(list, points.map(row), unlisted && h("p.quiet", `and ${count(unlisted, "more score")}`));
  keepInView(list);
}

bindKeys([
  [["V"], "The reply earns full marks on this metric", rule(true)],
  [["X"], "It fails on this metric", rule(false)],
  [["U"], "Withdraw the ruling, so that the judge's score counts again", rule(null)],
  [["B"], "Rule on the baseline's reply, or the candidate's again", turn],
  [["S"], "Skip to the next score without a ruling", skip],
  [["J", "→"], "Next score in the list", step(1)],
  [["K", "←"], "Previous score in the list", step(-1)],
]);
onKeys(note, ["Enter"], () => (unexplained === null ? note.blur() : rule(unexplained)()));

main.className = "two wide";
fill(main, h("article.card", content, actions), h("aside", summary, list));
await open();
