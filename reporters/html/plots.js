// Measurements against size, and against the baseline.

const markers = [
  "M-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0", "M-3.5,-3.5h7v7h-7z", "M0,-5L4.5,4H-4.5z",
  "M0,-5L5,0L0,5L-5,0z", "M0,5L4.5,-4H-4.5z", "M-4,-4L4,4M4,-4L-4,4", "M-5,0H5M0,-5V5",
];
const dashes = ["none", "6 3", "2 3"];

function inUnits(value, step, units) {
  let unit = 0;
  for (; value >= step * 0.9999 && unit + 1 < units.length; ++unit) value /= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}

const sizeLabel = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const timeLabel = (seconds) => inUnits(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
const rateLabel = (rate) => inUnits(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);

// Runs from one whole power of `base` to another, and maps that onto the pixels from..to.
function logAxis(values, base, from, to) {
  const log = (value) => Math.log(value) / Math.log(base);
  const first = Math.floor(log(values.reduce((a, b) => Math.min(a, b))) + 1e-9);
  const top = Math.ceil(log(values.reduce((a, b) => Math.max(a, b))) - 1e-9);
  const last = Math.max(top, first + 1);
  const stride = Math.ceil((last - first) / 9);
  return {
    at: (value) => from + (to - from) * (log(value) - first) / (last - first),
    ticks: range(first, last + 1).filter((_, i) => i % stride === 0).map((power) => base ** power),
  };
}

// Shape and dashes tell the series apart where colour does not.
function seriesMarks(index, line, spots) {
  return svg("g", {class: `series hue${index % 6}`},
      svg("path", {d: line, class: "line", "stroke-dasharray": dashes[index % dashes.length]}),
      spots.map(({x, y, title}) => svg("path",
          {class: "point", d: markers[index % markers.length], transform: `translate(${x},${y})`},
          svg("title", {}, title))));
}

function sizePlot(caption, series, field, label) {
  const known = (points) => points.filter((point) => point[field] > 0);
  const all = series.flatMap(({points}) => known(points));
  if (all.length === 0) return [];
  const [left, right, top, bottom] = [66, 544, 12, 280];
  const hasInterval = (point) => field === "median" && point.low > 0 && point.high > 0;
  const heights = all.flatMap((p) => hasInterval(p) ? [p.low, p.median, p.high] : [p[field]]);
  const x = logAxis(all.map((point) => point.bytes), 2, left, right);
  const y = logAxis(heights, 10, bottom, top);
  const axes = svg("g", {class: "axes"},
      x.ticks.map((tick) => [svg("path", {d: `M${x.at(tick)},${top}V${bottom}`}),
        svg("text", {x: x.at(tick), y: bottom + 18, class: "middle"}, sizeLabel(tick))]),
      y.ticks.map((tick) => [svg("path", {d: `M${left},${y.at(tick)}H${right}`}),
        svg("text", {x: left - 8, y: y.at(tick) + 4, class: "end"}, label(tick))]));
  const marks = series.map(({points}, index) => {
    const spots = known(points).map((p) => ({x: x.at(p.bytes), y: y.at(p[field]), title: p.title}));
    const line = spots.map((spot, i) => `${i === 0 ? "M" : "L"}${spot.x},${spot.y}`).join("");
    const bars = known(points).filter(hasInterval).map(
        (point) => `M${x.at(point.bytes)},${y.at(point.low)}V${y.at(point.high)}`).join("");
    return filled(seriesMarks(index, line, spots), {}, [svg("path", {d: bars})]);
  });
  return html("figure", {class: "plot"}, html("figcaption", {}, caption),
      picture(right + 30, bottom + 26, caption, axes, marks));
}

function sweepSection({title, series}, sharedMark) {
  const some = (field) => series.some(({points}) => points.some((point) => point[field] > 0));
  const mark = some("shared") ? ` (${sharedMark})` : "";
  const [field, words] = some("bus") ? ["bus", "Bus bandwidth"] : ["rate", "Bandwidth"];
  return html("section", {}, html("h3", {}, title),
      html("p", {class: "legend"}, series.map(({name}, index) => html("span", {},
          picture(40, 12, "", seriesMarks(index, "M0,6H40", [{x: 20, y: 6, title: name}])), name))),
      html("div", {class: "plots"},
          sizePlot(`Median and its 95% interval, by size${mark}`, series, "median", timeLabel),
          sizePlot(`${words}, by size${mark}`, series, field, rateLabel)));
}

function standingsTable(standings) {
  // One scale for the page. A change beyond 100% ends at the edge, or it would flatten the rest.
  const reach = Math.min(1, Math.max(0.01,
      ...standings.map(({change, allowed}) => Math.max(Math.abs(change), allowed))));
  const at = (change) => 130 + 125 * Math.max(-1, Math.min(1, change / reach));
  const span = (a, b, y, height, kind) => svg("rect",
      {x: Math.min(at(a), at(b)), width: Math.abs(at(a) - at(b)), y, height, class: kind});
  const percent = Number((100 * reach).toPrecision(3));
  const scale = picture(260, 16, "scale", svg("text", {x: 5, y: 12}, `−${percent}%`),
      svg("text", {x: 130, y: 12, class: "middle"}, "baseline"),
      svg("text", {x: 255, y: 12, class: "end"}, `+${percent}%`));
  const rows = standings.map(({test, name, kind, change, allowed, median, words}) => {
    const tone = {slower: "bad", faster: "good", unchanged: "quiet"}[kind];
    return html("tr", {class: "standing"},
        html("th", {scope: "row"}, name, html("div", {class: "quiet"}, test)),
        html("td", {class: tone}, picture(260, 18, words, span(-allowed, allowed, 0, 18, "allowed"),
            span(0, change, 5, 8, "change"), svg("path", {d: "M130,0V18", class: "zero"}))),
        html("td", {}, median), html("td", {class: `wraps ${tone}`}, words));
  });
  return [html("div", {class: "scroll"}, html("table", {}, html("thead", {}, html("tr", {},
      ["Measurement", scale, "Median", "Change"].map(
          (title) => html("th", {}, title)))), html("tbody", {}, rows)))];
}

function drawMeasurements(place, {tests, sweeps, standings, sharedMark}) {
  const lines = tests.flatMap((test) => test.measurements.map((line) => ({test, line})));
  const list = (page) => [html("div", {class: "scroll"}, html("table", {}, html("tbody", {},
      page.map(({test, line}) => html("tr", {class: "measurement"},
          html("th", {scope: "row"}, `${test.name} (${test.size})`),
          html("td", {class: "wraps"}, line))))))];
  place.replaceChildren();
  filled(place, {}, [
    standings.length === 0 ? [] : [
      html("h3", {}, "Against the baseline"),
      html("p", {class: "quiet"}, "The bar is the change in time, and the band what was allowed."),
      paged("measurements", 15, standings, standingsTable)],
    paged("suites", 4, sweeps, (page) => page.map((sweep) => sweepSection(sweep, sharedMark))),
    html("h3", {}, "All measurements"), paged("measurements", 15, lines, list),
  ]);
}
