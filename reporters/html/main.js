// Names the fields that data.cpp writes, and draws each part.
{
  const byId = (id) => document.getElementById(id);
  const [outcomes, gpuRows, measured, testRows] = JSON.parse(byId("data").textContent);

  const tests = testRows.map(
      ([name, binary, size, outcome, failure, cells, time, blamed, message, measurements]) =>
        ({name, binary, size, outcome, failure, cells, time, blamed, message, measurements}));
  const gpus = gpuRows.map(([index, name, links]) => ({index, name, links}));

  drawGrid(byId("grid"), tests, outcomes);
  if (byId("measurements")) drawMeasurements(byId("measurements"), measured);
  if (byId("history")) drawHistory(byId("history"), measured.history);
  if (byId("topology")) drawTopology(byId("topology"), gpus);
}
