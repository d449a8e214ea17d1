// Each measurement's arithmetic against its intensity, under what the device can do.

function rooflineSection({title, bandwidth, arithmetic, points: given}) {
  const points = given.filter(({x, y}) => isPositive(x) && isPositive(y));
  const ridge = arithmetic / bandwidth;
  if (points.length === 0 || !isPositive(ridge)) return html("section");
  const x = logScale([ridge / 2, ridge * 2, ...points.map((point) => point.x)], 10);
  const [first, last] = [x.ticks[0], x.ticks.at(-1)];
  const y = logScale([first * bandwidth, arithmetic, ...points.map((point) => point.y)], 10);
  const {atX, atY, figure} = plotFrame(
      {...x, label: (value) => rounded(value), title: "FLOP per byte"}, {...y, label: flopsLabel},
      plotWidth(574), 340);
  const roof = [[first, first * bandwidth], [ridge, arithmetic], [last, arithmetic]];
  const groupOf = ({test, name}) => points.length <= mostSeries ? `${name} of ${test}` : test;
  const names = [...new Set(points.map(groupOf))];
  const areNamed = names.length <= mostSeries;
  const groups = areNamed ? names.map((name) => points.filter((p) => groupOf(p) === name)) : [points];
  return html("section", {class: "roofline"}, figure(title,
      svg("path", {d: lineThrough(roof.map(([a, b]) => ({x: atX(a), y: atY(b)}))), class: "roof"}),
      groups.map((group, index) => seriesMarks(index, "",
          group.map((point) => ({x: atX(point.x), y: atY(point.y), title: point.title}))))),
  areNamed ? legendOf(names.map((name, index) => [name, index]), "") : []);
}
