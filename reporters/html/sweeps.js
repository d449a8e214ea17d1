// Measurements along an axis, or by size.

function axisScale(axis, places) {
  if (!axis) return {...logScale(places, 2), label: sizeLabel};
  const exponent = (value) => Math.log2(value);
  const arePowers = places.every((value) => value > 0 && Number.isInteger(exponent(value)));
  const isLog = isWide(places) || (arePowers && new Set(places).size > 2);
  const scale = isLog ? logScale(places, arePowers ? 2 : 10) : linearScale(places);
  const raised = (text) => text.replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);
  const label = isLog && arePowers && leastOf(places) >= 1 && mostOf(places) > 65536 ?
    (value) => `2${raised(String(Math.round(exponent(value))))}` : (value) => rounded(value, 12);
  const ticks = places.every(Number.isInteger) ? scale.ticks.filter(Number.isInteger) : scale.ticks;
  return {...scale, ticks, label, title: axis};
}

function sweepPlot(caption, axis, series, field, label) {
  const known = (points) => points.filter((point) => isPositive(point[field]));
  const all = series.flatMap(({points}) => known(points));
  if (all.length === 0) return [];
  const hasInterval = ({low, high}) => field === "median" && isPositive(low) && isPositive(high);
  const heights = all.flatMap((p) => hasInterval(p) ? [p.low, p.median, p.high] : [p[field]]);
  const y = isWide(heights) ? logScale(heights, 10) : linearScale([0, ...heights]);
  const {atX, atY, figure} =
      plotFrame(axisScale(axis, all.map(({x}) => x)), {...y, label}, plotWidth(574), 300);
  return figure(caption, series.map(({points, joined}, index) => {
    const spots = known(points).map((p) => ({
      x: atX(p.x), y: atY(p[field]), title: p.title,
      ...(hasInterval(p) ? {low: atY(p.low), high: atY(p.high)} : {}),
    }));
    return seriesMarks(index, joined ? lineThrough(spots) : "", spots);
  }));
}

function sweepSection({title, axis, series}, sharedMark) {
  const some = (field) => series.some(({points}) => points.some((point) => point[field] > 0));
  const ending = `, by ${axis || "size"}${some("shared") ? ` (${sharedMark})` : ""}`;
  const [field, words] = some("bus") ? ["bus", "Bus bandwidth"] : ["rate", "Bandwidth"];
  const draw = (page) => [
    legendOf(page.map(({name, joined}, index) =>
      [joined ? name : `${name} (not joined: several at one place)`, index])),
    html("div", {class: "plots"},
        sweepPlot(`Median and its 95% interval${ending}`, axis, page, "median", timeLabel),
        sweepPlot(words + ending, axis, page, field, rateLabel),
        sweepPlot(`Arithmetic${ending}`, axis, page, "flops", flopsLabel))];
  return html("section", {class: "sweep"}, html("h4", {}, title),
      paged("curves", mostSeries, series, draw));
}
