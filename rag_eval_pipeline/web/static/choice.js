// The conflicts of one case: each field's sides, of which a person chooses one.

import { button, fill, h, prose, when } from "./dom.js";

const INCLUDED = "included";

export class Choice {
  #chosen = {};

  /** Null for a case without conflicts. */
  static among(conflicts, onChoose) {
    const sides = Object.entries(conflicts).flatMap(([name, own]) =>
      own.map((side) => ({ name, ...side })),
    );
    return sides.length ? Object.assign(new Choice(), { sides, onChoose }).#draw() : null;
  }

  element = h(".labels");

  /** Gives each field's value, once there is nothing left to choose. */
  choose(at) {
    const side = this.sides[at];
    if (!side) return null;
    this.#chosen[side.name] = side;
    this.#draw();
    const rejected = side.name === INCLUDED && !side.value;
    if (!rejected && !this.sides.every(({ name }) => name in this.#chosen)) return null;
    return Object.fromEntries(Object.values(this.#chosen).map((s) => [s.name, s.value ?? ""]));
  }

  #draw() {
    const option = (side, at) => {
      const words = side.name === INCLUDED ? (side.value ? "Valid" : "Invalid") : side.words;
      const said = h(
        "div",
        words ? prose("p", words) : h("p.quiet", "Nothing."),
        h(
          "p.quiet",
          [side.authors.join(" and "), side.at && when(side.at)].filter(Boolean).join(" · "),
        ),
      );
      const choose = button(".side", said, `${at + 1}`, () => this.onChoose(at));
      return Object.assign(choose, { ariaPressed: this.#chosen[side.name] === side });
    };
    const conflict = (name) =>
      h(
        "section.field.conflict",
        h("h3", name === INCLUDED ? "Valid or invalid?" : `Which ${name}?`),
        this.sides.map((side, at) => side.name === name && option(side, at)),
      );
    fill(this.element, [...new Set(this.sides.map(({ name }) => name))].map(conflict));
    return this;
  }
}
