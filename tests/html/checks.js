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
      expect("standings", texts(".standing .wraps").slice(0, 3).map((text) => text.split(":")[0]),
          ["slower", "faster", "unchanged"]);
      const [band, bar] = all(".standing rect").map((rect) => rect.getBBox());
      expect("a slowdown leaves the band", bar.x + bar.width > band.x + band.width, true);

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
        ".plot title", ".standing th", ".measurement td", ".gpu title", "#logs pre", "dd"]) {
        const text = one(place).textContent;
        expect(`text in ${place}`, ["<\/script><script>ran=1", "\u2028 \\\"]; &lt;", "\\xFF",
          "\x3C!--<script> the real cause"].filter((part) => !text.includes(part)), []);
      }
      expect("shared", texts(".plot figcaption").map((text) => text.endsWith("(shared GPU)")),
          [true, true]);
      expect("coordinates", all("svg").some((node) => /="[^"]*NaN/.test(node.outerHTML.replace(
          /<title>.*?<\/title>/gs, ""))), false);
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
