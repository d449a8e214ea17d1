// What all plots share: units, scales, the frame and the marks.

const markers = [
  "M-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0", "M-3.5,-3.5h7v7h-7z", "M0,-5L4.5,4H-4.5z",
  "M0,-5L5,0L0,5L-5,0z", "M0,5L4.5,-4H-4.5z", "M-4,-4L4,4M4,-4L-4,4", "M-5,0H5M0,-5V5",
];
const dashes = ["none", "6 3", "2 3"];
// A legend of more than this is no help.
const mostSeries = 12;

const rounded = (value, digits = 4) => String(Number(value.toPrecision(digits)));

function inUnits(value, step, units) {
  let unit = 0;
  for (; value >= step * 0.9999 && unit + 1 < units.length; ++unit) value /= step;
  return `${rounded(value)} ${units[unit]}`;
}

const withPrefixes = (unit) => ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit);
const sizeLabel = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const timeLabel = (seconds) => inUnits(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
const rateLabel = (rate) => inUnits(rate, 1000, withPrefixes("B/s"));
const flopsLabel = (rate) => inUnits(rate, 1000, withPrefixes("FLOP/s"));

const isPositive = (value) => Number.isFinite(value) && value > 0;
const leastOf = (values) => values.reduce((a, b) => Math.min(a, b));
const mostOf = (values) => values.reduce((a, b) => Math.max(a, b));

// A scale has `share`, which maps a value onto 0 to 1, and `ticks`.

// From one whole power of `base` to another.
function logScale(values, base) {
  const log = (value) => Math.log(value) / Math.log(base);
  const first = Math.floor(log(leastOf(values)) + 1e-9);
  const last = Math.max(Math.ceil(log(mostOf(values)) - 1e-9), first + 1);
  return {
    share: (value) => (log(value) - first) / (last - first),
    ticks: range(first, last + 1).map((power) => base ** power),
  };
}

// From one round number to another.
function linearScale(values) {
  const [least, most] = [leastOf(values), mostOf(values)];
  const fifth = Math.max((most - least) / 5, Math.abs(most) * 1e-12) || 1;
  const power = 10 ** Math.floor(Math.log10(fifth));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= fifth * 0.9999);
  const first = Math.floor(least / step + 1e-9);
  const last = Math.max(Math.ceil(most / step - 1e-9), first + 1);
  return {
    share: (value) => (value / step - first) / (last - first),
    ticks: range(first, last + 1).map((count) => count * step),
  };
}

const isWide = (values) => leastOf(values) > 0 && mostOf(values) >= 16 * leastOf(values);

// Plots are drawn at the size that they get, since scaling would shrink their text.
const plotWidth = (most) => Math.max(260, Math.min(most, document.querySelector("h2").clientWidth));

// Grid lines and labels for two scales, which also have `label`. Gives the pixels of a value.
function plotFrame(x, y, width, height) {
  const labelWidth = (scale) => 6.6 * mostOf(scale.ticks.map((tick) => scale.label(tick).length));
  const overhang = Math.max(labelWidth(x) / 2, 8);
  const [left, right] = [Math.max(labelWidth(y) + 12, overhang), width - overhang];
  const [top, bottom] = [10, height - (x.title ? 42 : 26)];
  const atX = (value) => left + (right - left) * x.share(value);
  const atY = (value) => bottom + (top - bottom) * y.share(value);
  const spaced = (ticks, at, room) => ticks.reduce((kept, tick) =>
    kept.length > 0 && Math.abs(at(tick) - at(kept.at(-1))) < room ? kept : [...kept, tick], []);
  const axes = svg("g", {class: "axes"},
      spaced(x.ticks, atX, labelWidth(x) + 12).map((tick) => [
        svg("path", {d: `M${atX(tick)},${top}V${bottom}`}),
        svg("text", {x: atX(tick), y: bottom + 18, class: "middle"}, x.label(tick))]),
      spaced(y.ticks, atY, 18).map((tick) => [
        svg("path", {d: `M${left},${atY(tick)}H${right}`}),
        svg("text", {x: left - 8, y: atY(tick) + 4, class: "end"}, y.label(tick))]),
      x.title ? svg("text", {x: (left + right) / 2, y: height - 6, class: "middle"}, x.title) : []);
  const figure = (caption, ...marks) => html("figure", {class: "plot", style: `width:${width}px`},
      html("figcaption", {}, caption), picture(width, height, "plot", axes, ...marks));
  return {atX, atY, figure};
}

const lineThrough = (spots) => spots.map(({x, y}, i) => `${i === 0 ? "M" : "L"}${x},${y}`).join("");

// Shape and dashes tell the series apart where colour does not. A spot may have a bar from `low` to
// `high`, and a tone.
function seriesMarks(index, line, spots) {
  const bars = spots.filter(({low}) => low !== undefined).map((s) => `M${s.x},${s.low}V${s.high}`);
  return svg("g", {class: `series hue${index % 6}`},
      svg("path", {d: line, class: "line", "stroke-dasharray": dashes[index % dashes.length]}),
      svg("path", {d: bars.join(""), class: "bars"}),
      spots.map(({x, y, title, tone = ""}) => svg("path", {
        class: `point ${tone}`, d: markers[index % markers.length],
        transform: `translate(${x},${y})`,
      }, svg("title", {}, title))));
}

// Each entry is a name, and the index of its marks.
function legendOf(entries, line = "M0,6H40") {
  return html("p", {class: "legend"}, entries.map(([name, index]) => html("span", {},
      picture(40, 12, "", seriesMarks(index, line, [{x: 20, y: 6, title: name}])), name)));
}
