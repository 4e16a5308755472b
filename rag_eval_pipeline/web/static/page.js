// What every page shares: requests, notices, dialogs, keys, and the reviewer's name.

import { button, fill, h, onKeys } from "./dom.js";

export const main = document.querySelector("main");
const nameBox = document.querySelector("#reviewer");
const noticeBox = document.querySelector("#notice");
const NOTICE_MS = 5000;

nameBox.value = localStorage.getItem("reviewer") || nameBox.value;
nameBox.oninput = () => localStorage.setItem("reviewer", nameBox.value);
onKeys(nameBox, ["Enter"], () => nameBox.blur());

export const reviewerName = () => nameBox.value;

export const onRename = (run) => nameBox.addEventListener("change", () => run());

export function reviewer() {
  if (nameBox.value.trim()) return nameBox.value;
  nameBox.focus();
  throw new Error("Give your name first: each decision is signed with it.");
}

export const get = (path, query = {}) => request(`/api/${path}?${new URLSearchParams(query)}`);

export const post = (path, body) =>
  request(`/api/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Start it again with: rag-eval review");
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? "The server failed. Its terminal says why.");
}

let noticeTimer;

/** Shows a line for a while. An error stays until the next action. */
export function notice(text, kind = "") {
  clearTimeout(noticeTimer);
  fill(noticeBox, text).className = kind;
  if (!kind) noticeTimer = setTimeout(() => fill(noticeBox), NOTICE_MS);
}

export const complain = (error) => notice(error.message, "error");

let running = false;

export const busy = () => running;

/** Runs one action at a time. A key pressed meanwhile is dropped: its case is not shown yet. */
export const action =
  (work) =>
  async (...inputs) => {
    if (running) return;
    main.ariaBusy = running = true;
    if (noticeBox.className) notice("");
    try {
      await work(...inputs);
    } catch (error) {
      complain(error);
    } finally {
      main.ariaBusy = running = false;
    }
  };

/** A modal question. Resolves to whether `confirm` was chosen; without one it only informs. */
export function dialog(title, content, confirm) {
  const box = h("dialog", { ariaLabel: title }, h("h2", title), content);
  const yes = confirm && button(".primary", confirm, "Enter", () => box.close("yes"));
  const no = button("", confirm ? "Cancel" : "Close", "Esc", () => box.close());
  box.append(h(".actions", yes, no));
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) => {
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue === "yes");
    };
  });
}

/** Binds `[keys, description, run]` rows. In a text box, only Esc and Ctrl chords count. */
export function bindKeys(rows) {
  const line = ([keys, text]) => [
    h(
      "dt",
      keys.slice(0, 3).map((key) => h("kbd", key)),
    ),
    h("dd", text),
  ];
  const help = () => dialog("Keys", h("dl.keys", rows.map(line)));
  document.querySelector("#help").onclick = help;
  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.isComposing || document.querySelector("dialog")) return;
    const chord = event.ctrlKey || event.metaKey;
    const named = { Escape: "Esc", ArrowLeft: "←", ArrowRight: "→" }[event.key] ?? event.key;
    const key = `${chord ? "Ctrl+" : ""}${named.length === 1 ? named.toUpperCase() : named}`;
    if (event.target.matches("input:not([type=checkbox]), textarea, select") && !chord) {
      if (key === "Esc") event.target.blur();
      return;
    }
    const run = key === "?" ? help : rows.find(([keys]) => keys.includes(key))?.[2];
    if (!run) return;
    event.preventDefault();
    if (!event.repeat) run(key); // a key that is held down must not decide on case after case
  });
}

/** The first item after position `at` that `wanted` accepts, going round the end. */
export const nextAfter = (items, at, wanted) =>
  [...items.slice(at + 1), ...items.slice(0, at + 1)].find(wanted);
