// The GPUs and their NVLink pairs.

function gpuTitle(gpu) {
  return svg("title", {}, `GPU ${gpu.index} ${gpu.name}`);
}

function topologyRing(gpus) {
  const radius = gpus.length === 1 ? 0 : 30 + 13 * gpus.length;
  const spots = gpus.map((_, i) => {
    const angle = 2 * Math.PI * (i - 0.5) / gpus.length - Math.PI / 2;
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  });
  const [halfWidth, halfHeight] = [0, 1].map(
      (axis) => Math.max(...spots.map((spot) => Math.abs(spot[axis]))) + 34);
  const links = gpus.flatMap((gpu, a) => gpu.links.filter((b) => b > a).map(
      (b) => svg("path", {class: "link", d: `M${spots[a]}L${spots[b]}`})));
  const boxes = gpus.map((gpu, i) => svg("g", {class: "gpu", transform: `translate(${spots[i]})`},
      gpuTitle(gpu), svg("rect", {x: -29, y: -13, width: 58, height: 26, rx: 5}),
      svg("text", {y: 4, class: "middle"}, `GPU ${gpu.index}`)));
  return picture(2 * halfWidth, 2 * halfHeight, "GPUs, with a line for each NVLink pair",
      svg("g", {transform: `translate(${halfWidth},${halfHeight})`}, links, boxes));
}

function topologyMatrix(gpus) {
  const step = gpus.length > 32 ? 11 : 18;
  const at = (i) => 24 + i * step;
  const labelled = (i) => step > 11 || i % 2 === 0;
  const square = (a, b) => `M${at(b)},${at(a)}h${step - 2}v${step - 2}h${2 - step}z`;
  const rows = gpus.map((gpu, a) => svg("g", {class: "gpu"}, gpuTitle(gpu),
      svg("path", {class: "unlinked", d: gpus.map((_, b) => a === b ? "" : square(a, b)).join("")}),
      svg("path", {class: "linked", d: gpu.links.map((b) => square(a, b)).join("")}),
      labelled(a) ? [
        svg("text", {x: 19, y: at(a) + step / 2 + 3, class: "end"}, gpu.index),
        svg("text", {x: at(a) + step / 2 - 1, y: 17, class: "middle"}, gpu.index),
      ] : []));
  const side = at(gpus.length) + 4;
  return picture(side, side, "GPU by GPU, with a filled square for each NVLink pair", rows);
}

function drawTopology(place, gpus) {
  if (gpus.length === 0) return;
  // Beyond this, the lines of a ring can no longer be followed.
  const drawing = gpus.length <= 10 ? topologyRing(gpus) : topologyMatrix(gpus);
  const linked = gpus.some((gpu) => gpu.links.length > 0);
  place.replaceChildren(html("figure", {}, drawing,
      linked ? html("figcaption", {class: "quiet"}, drawing.getAttribute("aria-label")) : []));
}
