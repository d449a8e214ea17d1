// Comparisons: each is a ratio with its interval, on a scale where 2x and 0.5x are equally far from 1.

function ratioTable(comparisons, heading) {
  const width = Math.min(340, plotWidth(1200) * 0.4);
  // One scale for the page. What lies beyond 100x ends at the edge, or it would flatten the rest.
  const ends = comparisons.flatMap(({ratio, low, high, allowed = 0}) => [ratio, low, high, 1 + allowed]);
  const needed = mostOf(ends.filter(isPositive).map((end) => Math.max(end, 1 / end)));
  const reach = [1.02, 1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 20, 50].find((r) => r >= needed) ?? 100;
  const middle = width / 2;
  const at = (ratio) => middle +
      (middle - 6) * Math.max(-1, Math.min(1, Math.log(Math.max(ratio, 0)) / Math.log(reach)));
  const scale = picture(width, 16, "scale", svg("text", {x: 0, y: 12}, `${rounded(1 / reach, 2)}x`),
      svg("text", {x: middle, y: 12, class: "middle"}, "1x"),
      svg("text", {x: width, y: 12, class: "end"}, `${reach}x`));
  const marks = ({ratio, low, high, allowed}) => [
    isPositive(allowed) ? svg("rect", {
      x: at(1 - allowed), width: at(1 + allowed) - at(1 - allowed), y: 0, height: 20, class: "allowed",
    }) : [],
    svg("path", {d: `M${middle},0V20`, class: "zero"}),
    isPositive(low) && isPositive(high) ? svg("path",
        {d: `M${at(low)},5v10m0,-5H${at(high)}m0,-5v10`, class: "interval"}) : [],
    isPositive(ratio) ? svg("circle", {cx: at(ratio), cy: 10, r: 3.5, class: "estimate"}) : []];
  const rows = comparisons.map((one) => {
    const tone = {slower: "bad", faster: "good"}[one.kind] ?? "";
    return html("tr", {class: "ratio"},
        html("th", {scope: "row"}, one.name, html("div", {class: "quiet"}, one.test)),
        html("td", {class: tone}, picture(width, 20, one.figure, marks(one))),
        html("td", {class: `number ${tone}`}, one.figure), html("td", {}, one.interval),
        html("td", {class: `wraps ${tone}`}, one.words));
  });
  return [html("div", {class: "scroll"}, html("table", {}, html("thead", {}, html("tr", {},
      ["Measurement", scale, heading, "Interval", ""].map((title) => html("th", {}, title)))),
  html("tbody", {}, rows)))];
}
