// Appended to a report, which it works as a reader would. The URL's fragment names the checks.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const names = () => texts("tr.test th");
  const enter = (selector, value, event) => {
    one(selector).value = value;
    one(selector).dispatchEvent(new Event(event));
  };
  const head = (title) => all("#figures th").find((node) => node.textContent === title);
  const column = (title) => texts(`.measurement td:nth-child(${head(title).cellIndex + 1})`);
  const sortBy = (title) => head(title).firstChild.click();
  const spotOf = (point) => point.transform.baseVal[0].matrix;
  const faults = [];
  const expect = (what, got, wanted) => {
    const [a, b] = [got, wanted].map((value) => JSON.stringify(value));
    if (a !== b) faults.push(`${what}: got ${a}, expected ${b}`);
  };

  const checks = {
    mixed() {
      expect("failures first", names().slice(0, 3),
          ["AllReduce.Sums/bf16", "Gemm.Packs", "Copy.Aligned"]);
      expect("cells", texts("tr.test .cell").slice(0, 8).join(""), "✓✓✗✓…!……");
      expect("blame", all("td.blamed").map((cell) => cell.title),
          ["rank 2: failed, blamed", "rank 1: crashed, blamed"]);
      enter("#text", "COPY.", "input");
      expect("by name", names(), ["Copy.Aligned", "Copy.Retried", "Copy.OverNvlink"]);
      enter("#outcome", "skipped", "change");
      expect("by name and outcome", names(), ["Copy.OverNvlink"]);
      one("tr.test button").click();
      expect("opened", texts("tr.story"), ["needs NVLink"]);
      one("tr.test button").click();
      expect("closed", texts("tr.story"), []);
      enter("#outcome", "any failure", "change");
      enter("#text", "sigsegv", "input");
      expect("by message", names(), ["Gemm.Packs"]);

      expect("GPUs and links", [all(".gpu").length, all(".link").length], [8, 12]);
      expect("series", all(".plot .series").map((s) => s.querySelectorAll(".point").length),
          Array(6).fill(10));
      const spots = [...one(".plot .series").querySelectorAll(".point")].map(
          (point) => point.transform.baseVal[0].matrix);
      expect("sizes in a fixed ratio are evenly spaced",
          new Set(spots.slice(1).map((spot, i) => Math.round(spot.e - spots[i].e))).size, 1);
      const tick = (label) => all(".axes text").find((text) => text.textContent === label);
      const [slow, fast] = ["100 µs", "10 µs"].map((label) => tick(label).getAttribute("y") - 4);
      expect("12 µs on the time axis",
          Math.round(10 * 10 ** ((fast - spots[0].f) / (fast - slow))), 12);
      expect("standings", texts("#changes .ratio .number").slice(0, 2), ["1.250x", "0.850x"]);
      const [band, dot] = [".allowed", ".estimate"].map((mark) => one(`.ratio ${mark}`).getBBox());
      expect("a slowdown leaves the band", dot.x > band.x + band.width, true);
      expect("no roofline without peaks", all(".roofline").length, 0);

      expect("open at first", all("#logs details[open], .stack[open]").length, 0);
      expect("stack", texts(".stack pre"), ["#0 pack() at gemm.cu:12"]);
      expect("logs", texts("#logs pre"), ["rank 0 speaks\n", "rank 1 speaks\n"]);
      expect("link", one("#logs a").getAttribute("href"), "ranks/rank-0.log");
    },

    hostile() {
      all("tr.test button").forEach((button) => button.click());
      expect("ran", window.ran, undefined);
      expect("elements made", all("img, [onerror], [onfocus]").length, 0);
      expect("scripts", document.scripts.length, 3);
      for (const place of [".entry pre", ".entry code", ".stack pre", "tr.test th", "tr.story",
        ".sweep title", "#changes tbody th", "#comparisons .wraps", ".measurement td", ".sweep h4",
        ".roofline figcaption", ".roofline .legend", "#history figcaption", "#history title",
        ".gpu title", "#logs pre", "dd"]) {
        const text = one(place).textContent;
        expect(`text in ${place}`, ["<\/script><script>ran=1", "\u2028 \\\"]; &lt;", "\\xFF",
          "\x3C!--<script> the real cause"].filter((part) => !text.includes(part)), []);
      }
      expect("an axis's value", column("k").includes("<\"&'>"), true);
      expect("shared", texts(".sweep:first-child figcaption").map(
          (text) => text.endsWith("(shared GPU)")), [true, true, true]);
      expect("coordinates", all("svg").some((node) => /="[^"]*(NaN|Infinity)/.test(node.outerHTML.replace(
          /<title>.*?<\/title>/gs, ""))), false);
    },

    few() {
      expect("only known figures", ["Arithmetic", "Bus bandwidth", "Peak memory"].map(
          (title) => Boolean(head(title))), [true, false, false]);
      expect("medians", column("Median"), ["1.000 µs", "416.7 µs", "2.000 µs"]);
      sortBy("Of peak arithmetic");
      expect("the unknown last", column("Of peak arithmetic"), ["2.4%", "100.0%", ""]);
      sortBy("Of peak arithmetic");
      expect("the unknown last again", column("Of peak arithmetic"), ["100.0%", "2.4%", ""]);

      expect("against the old build", texts("#ratios td").slice(1, 3), ["1.030x", "1.010x to 1.050x"]);
      expect("in the table", ["Its 95% interval", "Remarks"].map((title) => column(title)[2]),
          ["+1.0% to +5.0%", "slower, uncertain"]);
      expect("an inconclusive ratio", all("#comparisons .estimate").length, 0);
      const [interval, unity] =
          [".interval", ".zero"].map((mark) => one(`#comparisons ${mark}`).getBBox());
      expect("0.8 to 1.25 lies around 1", Math.round(interval.x + interval.width / 2 - unity.x), 0);

      const [onRidge, below, ...others] = all(".roofline .plot .point").map(spotOf);
      expect("nothing without its peak", others.length, 0);
      const [start, ridge] = one(".roof").getAttribute("d").slice(1).split("L").map(
          (corner) => corner.split(",").map(Number));
      expect("on the ridge", [onRidge.e, onRidge.f].map(Math.round), ridge.map(Math.round));
      const roof = start[1] + (ridge[1] - start[1]) * (below.e - start[0]) / (ridge[0] - start[0]);
      const tick = (label) => all(".roofline text").find((text) => text.textContent === label);
      const decade = tick("10 TFLOP/s").getAttribute("y") - tick("100 TFLOP/s").getAttribute("y");
      expect("half the roof", Math.round(10 * 10 ** ((roof - below.f) / decade)), 5);
    },

    swept() {
      expect("axes are columns", texts("#figures th").slice(0, 4),
          ["Test", "Measurement", "rows", "type"]);
      expect("a curve for each name and type", texts(".sweep .legend > span").map(
          (text) => text.slice(text.length / 2)),
      ["library[type=bf16]", "ours[type=bf16]", "library[type=fp8]", "ours[type=fp8]"]);
      expect("points of a curve", one(".sweep .plot .line").getAttribute("d").split("L").length, 10);
      enter("[aria-label='filter measurements']", "OURS type=fp8", "input");
      sortBy("rows");
      sortBy("rows");
      expect("as numbers", column("rows").slice(0, 4), ["512", "256", "128", "64"]);
      enter("[aria-label='filter measurements']", "ours rows=1", "input");
      expect("a whole value", column("rows"), ["1", "1"]);
      expect("speed-up", column("Speed-up"), ["1.300x", "1.300x"]);
    },

    many() {
      expect("count", texts("#measurements [role=status]"), ["2000 of 2000"]);
      expect("rows drawn", all(".measurement").length, 25);
      expect("sweeps drawn", all(".sweep").length, 4);
      expect("all on the roofline", all(".roofline .plot .point").length, 2000);
      sortBy("Median");
      sortBy("Median");
      expect("all pages are sorted", new Set(column("Median")).size, 1);
      expect("the slowest first", column("Median")[0], "161.7 µs");
      expect("no sideways scrolling", document.body.scrollWidth <= innerWidth, true);
    },

    commits() {
      expect("count", texts("#history [role=status]"), ["8 of 8"]);
      const lines = [...one("#history .plot > svg").querySelectorAll(".line")].map(
          (line) => line.getAttribute("d").split("L").length);
      expect("a line for each host", lines, [8, 4]);
      const spots = [...one("#history .series").querySelectorAll(".point")].map(spotOf);
      const rises = spots.slice(1).map((spot, i) => spots[i].f - spot.f);
      expect("the step", rises.indexOf(Math.max(...rises)), 3);
      expect("the failure", one("#history .series").children[2 + 4].classList.contains("failed"), true);
      enter("[aria-label='filter history']", "ours fp8", "input");
      expect("filtered", texts("#history figcaption b"),
          ["ours[rows=1,type=fp8]", "ours[rows=2,type=fp8]"]);
    },

    long() {
      expect("count", texts("#matches"), ["10000 of 10000"]);
      expect("rows drawn", names().length, 50);
      one("[aria-label='next tests']").click();
      expect("second page", names()[0], "Many.Case/356");
      enter("select[aria-label=tests]", 9950, "change");
      expect("last test", names().at(-1), "Many.Case/9999");
      enter("#outcome", "failed", "change");
      expect("failures", texts("#matches"), ["1428 of 10000"]);
      enter("#text", "case/9995", "input");
      expect("one failure", names(), ["Many.Case/9995"]);
    },

    wide() {
      expect("columns drawn", all("th.rank").length, 16);
      expect("blame in sight", one("td.blame").textContent, "255");
      enter("select[aria-label=ranks]", 240, "change");
      expect("last rank", one("td.blamed").title, "rank 255: failed, blamed");
      expect("GPUs", all(".gpu").length, 72);
      expect("links of GPU 0", one(".linked").getAttribute("d").split("M").length - 1, 35);
    },
  };

  try {
    checks[location.hash.slice(1)]();
  } catch (error) {
    faults.push(error.stack);
  }
  const verdict = faults.length === 0 ? "all checks hold" : faults.join("\n");
  document.documentElement.replaceChildren(`\n${verdict}\n`);
}
