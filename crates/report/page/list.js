// A list of any length, of which only the rows in sight are elements.

import { fill, html } from "./dom.js";

export class WindowedList {
  #count = 0;
  #rows = html("div", { class: "rows" });
  #spacer = html("div", {}, this.#rows);
  /** A row to bring into sight as soon as the list has a size. */
  #wanted = -1;

  /**
   * @param {string} label
   * @param {number} rowHeight
   * @param {(index: number) => HTMLElement} render
   */
  constructor(label, rowHeight, render) {
    this.rowHeight = rowHeight;
    this.render = render;
    this.element = html(
      "div",
      { class: "list", tabindex: 0, role: "group", "aria-label": label },
      this.#spacer,
    );
    this.element.style.setProperty("--row", `${rowHeight}px`);
    this.element.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /**
   * @param {number} count
   * @param {number} wanted The row that must be in sight, or -1.
   */
  show(count, wanted) {
    this.#count = count;
    this.#wanted = wanted;
    this.#spacer.style.height = `${count * this.rowHeight}px`;
    this.#draw();
  }

  #draw() {
    const { element, rowHeight } = this;
    const height = element.clientHeight;
    if (height > 0 && this.#wanted >= 0) {
      const offset = this.#wanted * rowHeight - element.scrollTop;
      if (offset < 0 || offset > height - 2 * rowHeight) element.scrollTop += offset - height / 3;
      this.#wanted = -1;
    }
    const first = Math.max(0, Math.floor(element.scrollTop / rowHeight) - 4);
    const length = Math.min(this.#count - first, Math.ceil(height / rowHeight) + 8);
    this.#rows.style.transform = `translateY(${first * rowHeight}px)`;
    fill(
      this.#rows,
      Array.from({ length }, (_, at) => this.render(first + at)),
    );
  }
}
