// Names the fields that data.cpp writes, and draws each part.
{
  const byId = (id) => document.getElementById(id);
  const [outcomes, sharedMark, gpuRows, sweepRows, standingRows, testRows] =
      JSON.parse(byId("data").textContent);

  const tests = testRows.map(
      ([name, binary, size, outcome, failure, cells, time, blamed, message, measurements]) =>
        ({name, binary, size, outcome, failure, cells, time, blamed, message, measurements}));
  const gpus = gpuRows.map(([index, name, links]) => ({index, name, links}));
  const point = ([bytes, median, low, high, rate, bus, shared, title]) =>
    ({bytes, median, low, high, rate, bus, shared, title});
  const sweeps = sweepRows.map(([title, series]) =>
    ({title, series: series.map(([name, points]) => ({name, points: points.map(point)}))}));
  const standings = standingRows.map(([test, name, kind, change, allowed, median, words]) =>
    ({test, name, kind, change, allowed, median, words}));

  drawGrid(byId("grid"), tests, outcomes);
  if (byId("measurements")) {
    drawMeasurements(byId("measurements"), {tests, sweeps, standings, sharedMark});
  }
  if (byId("topology")) drawTopology(byId("topology"), gpus);
}
