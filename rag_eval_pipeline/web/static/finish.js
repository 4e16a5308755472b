// What the page says when no case is open, and before a freeze.

import { button, count, h, percent } from "./dom.js";

const command = (text) => h("code", `rag-eval ${text}`);

export function finishView(overview, freeze, resume) {
  const { ready, next, frozen, queue } = overview;
  const waiting = queue.filter(({ state }) => state === "open").length;
  if (waiting) {
    return [
      h("h1", `${count(waiting, "case is", "cases are")} waiting`),
      frozen && h("p", `Golden ${frozen} is frozen. Commit the golden/ folder.`),
      h(".actions", button(".primary", "Go on", "S", resume)),
    ];
  }
  if (ready) {
    return [
      h("h1", "The review is complete"),
      freezeSummary(overview),
      h(".actions", button(".primary", `Freeze ${next}`, "F", freeze)),
      h(
        "p.quiet",
        "While ",
        command("ui"),
        " runs, a sensor does this soon after the last decision.",
      ),
    ];
  }
  const more = ["Add cases with ", command("generate"), " or ", command("import FILE"), "."];
  if (!frozen) return [h("h1", "There are no cases yet"), h("p", more)];
  const promote = command(`promote CONFIG --golden ${frozen.split(" ")[0]}`);
  return [
    h("h1", `Golden ${frozen} is frozen`),
    h("p", "Commit the golden/ folder. Gates use this version after ", promote, "."),
    h("p.quiet", "No case is waiting. To correct a frozen one, find it in the list. ", more),
  ];
}

export function freezeSummary({ next, cases, held, progress }) {
  const share = (value) => (value === null ? "–" : percent(value));
  const row = ({ name, tally: t }) => {
    const figures = [
      t.valid,
      t.corrected,
      t.invalid,
      share(t.defect_rate),
      t.unreviewed,
      share(t.defect_bound),
    ];
    return h(
      "tr",
      h("th", { scope: "row" }, name),
      figures.map((figure) => h("td", `${figure}`)),
    );
  };
  const headings = ["type", "valid", "edited", "invalid", "defects", "unreviewed", "at most*"];
  const rows = progress.filter(({ tally }) => tally).map(row);
  return [
    h("p", `${next} will hold ${count(cases, "case")}, and cannot be changed afterwards.`),
    held && h("p", `${count(held, "question")} without labels will wait for a later version.`),
    rows.length && [
      h(
        ".scroll",
        h(
          "table",
          h(
            "tr",
            headings.map((heading) => h("th", heading)),
          ),
          rows,
        ),
      ),
      h("p.quiet", "* The largest share of defects among the unreviewed cases, at 95% confidence."),
    ],
  ];
}
