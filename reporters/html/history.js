// Each measurement over the commits. Only the points of one host are joined.

function historyPlot({name, test, hardware, points: rows}, commits) {
  const points = rows.map(([commit, host, median, low, high, runs, failed, change]) =>
    ({commit, host, median, low, high, runs, failed, change}));
  const heights = points.flatMap((p) => [p.low, p.median, p.high]).filter(isPositive);
  // At least 5% either way, so that noise does not look like a change.
  const usual = points.at(-1).median;
  const y = isWide(heights) ? logScale(heights, 10) :
    linearScale([usual * 0.95, usual * 1.05, ...heights]);
  const x = {
    share: (place) => place / (commits.length - 1), ticks: range(0, commits.length),
    label: (place) => commits[place].hash,
  };
  const {atX, atY, figure} = plotFrame(x, {...y, label: timeLabel}, plotWidth(574), 200);
  const hosts = [...new Set(points.map((point) => point.host))];
  const areNamed = hosts.length <= 6;
  const marks = hosts.map((host, index) => {
    const spots = points.filter((point) => point.host === host).map((p) => ({
      x: atX(p.commit), y: atY(p.median), tone: p.failed ? "failed" : "",
      ...(isPositive(p.low) && isPositive(p.high) ? {low: atY(p.low), high: atY(p.high)} : {}),
      title: [timeLabel(p.median), p.change, `${commits[p.commit].hash} of ${commits[p.commit].time}`,
        host, p.runs > 1 && `${p.runs} runs`, p.failed && "the test failed"].filter(Boolean).join(", "),
    }));
    return seriesMarks(areNamed ? index : 0, lineThrough(spots), spots);
  });
  const last = points.at(-1);
  const caption = [
    html("b", {}, name), ` ${timeLabel(last.median)} at ${commits[last.commit].hash}`,
    last.change && `, ${last.change}`, html("div", {class: "quiet"}, `${test}, ${hardware}`)];
  return filled(figure(caption, marks), {}, [areNamed ?
    legendOf(hosts.map((host, index) => [host, index])) :
    html("p", {class: "legend"}, `${hosts.length} hosts`)]);
}

function drawHistory(place, {commits, plots}) {
  const text = ({name, test, hardware}) => `${name} ${test} ${hardware}`;
  const draw = (matches) => paged("plots", 6, matches, (page) =>
    [html("div", {class: "plots"}, page.map((plot) => historyPlot(plot, commits)))]);
  place.replaceChildren(html("p", {class: "quiet"},
      `${commits.length} commits, oldest first. The largest last changes come first. ` +
      "A bar spans the runs' 95% intervals, and a red ring marks a test that failed."),
  ...filtered("history", plots, text, draw));
}
