// The test × rank grid.

// In the order of muster::Outcome. Each has a sign of its own, so colour only repeats it.
const signs = ["✓", "~", "○", "✗", "!", "T", "≠", "?"];
const tones = ["good", "warn", "quiet", "bad", "bad", "bad", "bad", "bad"];

// The letters are those of cells_of in data.cpp.
function cellState(letter, outcomes) {
  if (letter === "w") return {sign: "…", tone: "warn", words: "held up"};
  if (letter === "-") return {sign: "–", tone: "quiet", words: "did not report it"};
  const outcome = letter.toLowerCase().charCodeAt(0) - "a".charCodeAt(0);
  const blamed = letter < "a";
  return {
    sign: signs[outcome],
    tone: blamed ? "blamed" : tones[outcome],
    words: outcomes[outcome] + (blamed ? ", blamed" : ""),
  };
}

function gridLegend(tests, outcomes) {
  const letters = new Set();
  for (const test of tests) for (const letter of test.cells) letters.add(letter);
  return html("p", {class: "legend"}, [...letters].sort().map((letter) => {
    const {sign, tone, words} = cellState(letter, outcomes);
    return html("span", {}, html("span", {class: `cell ${tone}`}, sign), words);
  }));
}

function gridRow(test, ranks, outcomes) {
  const story = [test.message, ...test.measurements].filter(Boolean).join("\n");
  const name = story ? html("button", {"aria-expanded": false}, test.name) : test.name;
  const cells = ranks.map((rank) => {
    if (rank >= test.cells.length) return html("td");
    const {sign, tone, words} = cellState(test.cells[rank], outcomes);
    return html("td", {class: `cell ${tone}`, title: `rank ${rank}: ${words}`}, sign);
  });
  const row = html("tr", {class: "test"},
      html("td", {class: tones[test.outcome]}, outcomes[test.outcome]),
      html("th", {scope: "row", title: test.binary}, name),
      html("td", {}, test.size), html("td", {class: "number"}, test.time),
      html("td", {class: "blame"}, test.blamed), cells);
  if (story) {
    name.onclick = () => {
      const open = name.getAttribute("aria-expanded") === "false";
      name.setAttribute("aria-expanded", open);
      if (!open) return row.nextSibling.remove();
      row.after(html("tr", {class: "story"},
          html("td", {colspan: row.cells.length}, html("pre", {}, story))));
    };
  }
  return row;
}

function drawGrid(place, unordered, outcomes) {
  const tests = [...unordered].sort((a, b) => b.failure - a.failure);
  const count = (keep) => tests.filter(keep).length;
  const choices = [
    ["any outcome", () => true],
    ["any failure", (test) => test.failure],
    ...outcomes.map((words, outcome) => [words, (test) => test.outcome === outcome]),
  ].filter(([, keep], i) => i === 0 || count(keep) > 0);

  const text = html("input", {
    type: "search", id: "text", placeholder: "Filter by name or message", "aria-label": "text"});
  const choice = html("select", {id: "outcome", "aria-label": "outcome"}, choices.map(
      ([words, keep]) => html("option", {value: words}, `${words} (${count(keep)})`)));
  const status = html("span", {id: "matches", role: "status", class: "quiet"});
  const table = html("table");
  let matches = [];

  const redraw = () => {
    const ranks = range(columns.first, columns.end);
    const titles = ["Outcome", "Test", "World", "Time", "Blamed"];
    table.replaceChildren(
        html("thead", {}, html("tr", {}, titles.map((title) => html("th", {}, title)),
            ranks.map((rank) => html("th", {class: "rank", title: `rank ${rank}`}, rank)))),
        html("tbody", {},
            matches.slice(rows.first, rows.end).map((test) => gridRow(test, ranks, outcomes))));
  };
  const rows = new Pager("tests", 50, redraw);
  const columns = new Pager("ranks", 16, redraw, 0);
  const filter = () => {
    const words = text.value.toLowerCase().split(/\s+/).filter(Boolean);
    const [, keep] = choices[choice.selectedIndex];
    matches = tests.filter((test) => keep(test) && words.every((word) => {
      test.searched ??= `${test.name} ${test.binary} ${test.message}`.toLowerCase();
      return test.searched.includes(word);
    }));
    status.textContent = `${matches.length} of ${tests.length}`;
    rows.reset(matches.length);
    redraw();
  };
  text.oninput = choice.onchange = filter;
  columns.reset(tests.reduce((most, test) => Math.max(most, test.cells.length), 0));
  filter();
  place.replaceChildren(
      html("div", {class: "controls"}, text, choice, status, rows.node, columns.node),
      gridLegend(tests, outcomes), html("div", {class: "scroll"}, table));
}
