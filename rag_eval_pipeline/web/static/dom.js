// Building elements. Strings only ever become text nodes, so users' text cannot become markup.

/** An element from "tag.class.class", optional attributes, and children. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name in element) element[name] = value;
    else element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces an element's children. Lists are flattened, and whatever is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** A block of users' text, in its own writing direction. */
export const prose = (selector, ...text) => h(selector, { dir: "auto" }, ...text);

/** The second half of a double click is dropped: by then the button may be the next case's. */
export function button(selector, label, key, run) {
  const onclick = (event) => void (event.detail > 1 || run());
  return h(`button${selector}`, { type: "button", onclick }, label, key && h("kbd", key));
}

/** Calls `run` for these keys in a text box. All other keys do what they always do. */
export function onKeys(box, keys, run) {
  box.addEventListener("keydown", (event) => {
    if (!keys.includes(event.key) || event.ctrlKey || event.metaKey || event.isComposing) return;
    event.preventDefault();
    run(event);
  });
}

export const when = (time) => new Date(time).toLocaleString();

export const field = (title, ...content) => h("section.field", h("h3", title), ...content);

export const meter = (label, done, total) => [
  h("progress", { max: total || 1, value: done, ariaLabel: label }),
  h("span.quiet", `${done}/${total}`),
];

export const percent = (share) => `${Math.round(share * 100)}%`;

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
