// Making elements. A string only ever becomes a text node or the value of an attribute, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {{element: HTMLElement, onKey?: (key: string) => boolean, leave?: () => void}} View */

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  fill(element, children.flat());
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Child} label
 * @param {() => void} act
 * @param {Attributes} attributes
 */
export function button(label, act, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

/** @param {string} path On a square of 16. */
export function icon(path) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: path }));
}

/**
 * @param {string} label
 * @param {[value: number, text: string][]} options
 * @param {number} chosen
 * @param {(value: number) => void} act
 */
export function menu(label, options, chosen, act) {
  const items = options.map(([value, text]) => html("option", { value, selected: value === chosen }, text));
  const select = html("select", { name: label }, items);
  select.addEventListener("change", () => act(Number(select.value)));
  return html("label", { class: "menu" }, html("span", {}, label), select);
}

/**
 * @param {string} label
 * @param {(text: string) => void} act Is given the text in lower case.
 */
export function searchBox(label, act) {
  const input = html("input", { type: "search", placeholder: label, "aria-label": label });
  input.addEventListener("input", () => act(input.value.trim().toLowerCase()));
  return input;
}

/**
 * @param {string} kind
 * @param {Child} title
 * @param {Child[]} tools
 * @param {Child[]} body
 */
export function card(kind, title, tools, ...body) {
  const header = html("header", {}, html("h3", {}, title), tools);
  return html("section", { class: `card ${kind}` }, header, body);
}

/** A style that gives an agent or a room its colour. @param {number} index Negative for none. */
export function tint(index) {
  return index < 0 ? "--tint: var(--muted)" : `--tint: var(--series-${index % 8})`;
}

/** @param {number} count */
export function grouped(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/**
 * The index of the last of the ascending numbers that is at most `limit`, or -1.
 * @param {number[]} numbers
 * @param {number} limit
 */
export function lastUpTo(numbers, limit) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @param {string[]} lines What is said at the end of a trace. */
export function closing(lines) {
  const items = lines.map((line) => html("li", {}, line));
  return lines.length > 0 && card("closing", "At the end", [], html("ul", {}, items));
}
