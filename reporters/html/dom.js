"use strict";

// Strings become text nodes here and nothing is ever parsed as HTML, so no name or message can act.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function picture(width, height, label, ...children) {
  const viewBox = `0 0 ${width} ${height}`;
  return svg("svg", {width, height, viewBox, role: "img", "aria-label": label}, ...children);
}

function range(first, end) {
  return Array.from({length: Math.max(end - first, 0)}, (_, i) => first + i);
}

// A window of `size` onto a long list, with the controls that move it. Labels count from `base`.
class Pager {
  constructor(noun, size, redraw, base = 1) {
    Object.assign(this, {size, base, count: 0, first: 0});
    const move = (first) => {
      this.first = first;
      this.sync();
      redraw();
    };
    this.back = html("button", {"aria-label": `previous ${noun}`}, "‹");
    this.next = html("button", {"aria-label": `next ${noun}`}, "›");
    this.choice = html("select", {"aria-label": noun});
    this.back.onclick = () => move(this.first - size);
    this.next.onclick = () => move(this.first + size);
    this.choice.onchange = () => move(Number(this.choice.value));
    this.node = html("span", {class: "pager"}, noun, this.back, this.choice, this.next);
  }

  get end() {
    return Math.min(this.first + this.size, this.count);
  }

  reset(count) {
    Object.assign(this, {count, first: 0});
    const options = range(0, Math.ceil(count / this.size)).map((page) => {
      const first = page * this.size;
      const last = Math.min(first + this.size, count) - 1;
      return html("option", {value: first}, `${first + this.base}–${last + this.base}`);
    });
    this.choice.replaceChildren(...options);
    this.node.hidden = count <= this.size;
    this.sync();
  }

  sync() {
    this.choice.value = this.first;
    this.back.disabled = this.first === 0;
    this.next.disabled = this.end === this.count;
  }
}

// Draws only one page of the items at a time.
function paged(noun, size, items, draw) {
  const content = html("div");
  const redraw = () => content.replaceChildren(...draw(items.slice(pager.first, pager.end)));
  const pager = new Pager(noun, size, redraw);
  pager.reset(items.length);
  redraw();
  return [pager.node, content];
}

// A search box, and what `draw` makes of the items that have all its words in their text, or that
// `alsoMatches`.
function filtered(noun, items, textOf, draw, alsoMatches = () => false) {
  const box = html("input",
      {type: "search", placeholder: `Filter the ${noun}`, "aria-label": `filter ${noun}`});
  const status = html("span", {role: "status", class: "quiet"});
  const content = html("div");
  const texts = items.map((item) => textOf(item).toLowerCase());
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = items.filter(
        (item, i) => words.every((word) => texts[i].includes(word) || alsoMatches(item, word)));
    status.textContent = `${matches.length} of ${items.length}`;
    content.replaceChildren(...draw(matches));
  };
  box.oninput();
  return [html("div", {class: "controls"}, box, status), content];
}
