// A document's text with passages marked, and from a selection in it back to a quote.

import { h } from "./dom.js";

const FENCED = /^[ \t]*```[^]*?^[ \t]*```.*$/gm;
const LAYOUT = {
  strong: /^#{1,6} .*$|\*\*[^*\n]+\*\*/gm,
  code: /`[^`\n]+`/g,
  quiet: /(?<=\])\([^()\s]+\)/g, // a link's target
  wrap: /\n(?<=.{60}\n)[ \t]*(?=[^\s|#>])(?![*+-] |```|\d+[.)] )/g, // a break within a paragraph
};
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}]/u;

const inWord = (letter = "") => /[\p{L}\p{N}]/u.test(letter) && !UNSPACED.test(letter);

const spansOf = (text, pattern, kind) =>
  [...text.matchAll(pattern)].map((m) => ({ start: m.index, end: m.index + m[0].length, kind }));

/** Where a quote stands. The server counts code points, and JavaScript counts UTF-16 units. */
export function spanOf(text, { start, quote }, kind) {
  const at = /[\ud800-\udbff]/.test(text) ? [...text].slice(0, start).join("").length : start;
  return { start: at, end: at + quote.length, kind };
}

/** Nodes that hold exactly as many characters as `text`, so that positions carry over. */
export function marked(text, marks) {
  const code = spansOf(text, FENCED, "code");
  const outsideCode = (span) => !code.some((c) => c.start <= span.start && span.start < c.end);
  const layout = Object.entries(LAYOUT).flatMap(([kind, pattern]) => spansOf(text, pattern, kind));
  const spans = [...marks, ...code, ...layout.filter(outsideCode)];
  const edges = spans.flatMap((span) => [
    [span.start, span],
    [span.end, span],
  ]);
  const active = new Set();
  let from = 0;
  const nodes = document.createDocumentFragment();
  for (const [to, span] of [...edges.sort((a, b) => a[0] - b[0]), [text.length]]) {
    const kinds = [...active].map(({ kind }) => kind);
    const tag = marks.some((mark) => active.has(mark)) ? "mark" : "span";
    const piece = text.slice(from, to);
    if (piece) nodes.append(kinds.length ? h([tag, ...kinds].join("."), piece) : piece);
    if (!active.delete(span)) active.add(span);
    from = to;
  }
  return nodes;
}

/** The words selected within `element`, which shows `source`, as evidence; or null. */
export function selectedQuote(element, source) {
  const selection = getSelection();
  if (selection.isCollapsed || !element.contains(selection.anchorNode)) return null;
  const range = selection.getRangeAt(0);
  const position = (node, offset) => {
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, offset);
    return Math.min(before.toString().length, source.text.length);
  };
  const { text } = source;
  let start = position(range.startContainer, range.startOffset);
  let end = position(range.endContainer, range.endOffset);
  while (inWord(text[start - 1]) && inWord(text[start])) start -= 1;
  while (inWord(text[end - 1]) && inWord(text[end])) end += 1;
  const quote = text.slice(start, end).trim();
  const lead = text.slice(0, text.indexOf(quote, start));
  return quote ? { doc_id: source.id, quote, start: [...lead].length } : null;
}
