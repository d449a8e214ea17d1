// The table of measurements, and the plots that follow it.

// A cell is its text and, for a figure, its value. Empty cells come last in either direction.
function sortedRows(rows, column, direction) {
  const words = new Intl.Collator("en", {numeric: true});
  const group = ([text, value]) => Number.isFinite(value) ? 0 : text ? 1 : 2;
  return [...rows].sort(({[column]: a}, {[column]: b}) => group(a) - group(b) ||
      direction * (group(a) === 0 ? a[1] - b[1] : words.compare(a[0], b[0])));
}

function measurementTable({columns, rows}) {
  const order = {column: -1, direction: 1};
  const draw = (matches) => {
    const shown = range(0, columns.length).filter((at) => matches.some((row) => row[at][0]));
    const heads = shown.map((at) => {
      const button = html("button", {}, columns[at].title);
      button.onclick = () => {
        Object.assign(order, {column: at, direction: order.column === at ? -order.direction : 1});
        sort();
      };
      return html("th", {scope: "col", class: columns[at].kind}, button);
    });
    const body = html("tbody");
    let sorted = matches;
    const redraw = () => body.replaceChildren(...sorted.slice(pager.first, pager.end).map((row) =>
      html("tr", {class: "measurement"},
          shown.map((at) => html("td", {class: columns[at].kind}, html("div", {}, row[at][0]))))));
    const pager = new Pager("measurements", 25, redraw);
    const sort = () => {
      if (order.column >= 0) sorted = sortedRows(matches, order.column, order.direction);
      heads.forEach((head, i) => head.setAttribute("aria-sort",
          shown[i] !== order.column ? "none" : order.direction > 0 ? "ascending" : "descending"));
      pager.reset(sorted.length);
      redraw();
    };
    sort();
    return [pager.node, html("div", {class: "scroll"},
        html("table", {id: "figures"}, html("thead", {}, html("tr", {}, heads)), body))];
  };
  // "n=4" finds the rows with 4 in the column n.
  const matches = (row, word) => word.includes("=") && row.some(([cell], at) =>
    `${columns[at].title}=${cell}`.toLowerCase() === word);
  return filtered("measurements", rows, (row) => row.map(([cell]) => cell).join(" "), draw, matches);
}

function drawMeasurements(place, {table, standings, pairings, sweeps, rooflines, sharedMark}) {
  const part = (id, title, note, items, size, draw) => items.length === 0 ? [] : html("div", {id},
      html("h3", {}, title), note ? html("p", {class: "quiet"}, note) : [],
      paged(id, size, items, draw));
  const onRoofs = rooflines.reduce((sum, {points}) => sum + points.length, 0);
  place.replaceChildren();
  filled(place, {}, [
    measurementTable(table),
    part("changes", "Against the baseline",
        "The time over the baseline's, so slower is to the right. The interval spans this run's " +
        "95% interval and its processes' medians. The band is what was allowed.",
        standings.filter(({paired}) => !paired), 15, (page) => ratioTable(page, "Time")),
    part("ratios", "Against the old build",
        "The time over the old build's and its 95% interval, so slower is to the right. " +
        "The band is what was allowed.",
        standings.filter(({paired}) => paired), 15, (page) => ratioTable(page, "Time")),
    part("comparisons", "Comparisons",
        "The speed-up and its 95% interval, so faster is to the right.",
        pairings, 15, (page) => ratioTable(page, "Speed-up")),
    part("sweeps", "Sweeps", "", sweeps, 4,
        (page) => page.map((sweep) => sweepSection(sweep, sharedMark))),
    part("rooflines", "Roofline",
        `${onRoofs} of ${table.rows.length} measurements state bytes and FLOPs, and have both of ` +
        "their device's peaks. The line is the most that its memory and arithmetic allow; " +
        "data that stays in a cache can pass its slope.", rooflines, 4,
        (page) => [html("div", {class: "plots"}, page.map(rooflineSection))]),
  ]);
}
