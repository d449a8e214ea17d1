#include "harness/trace/charts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text/phrases.hpp"
#include "reporters/html/text.hpp"
#include "reporters/text/printable.hpp"

namespace muster::tracing {
namespace {

using Kernels = std::vector<const MatchedKernel*>;

constexpr double left = 70, top = 12, height = 220;

double height_of(double value, double most) { return top + height * (1 - value / most); }

std::string chart(const std::string& caption, double width, double most, const std::string& marks) {
  std::string svg = fmt::format(R"(<figure><svg role="img" aria-label="{0}" width="{1}" )"
                                R"(height="{2}" viewBox="0 0 {1} {2}"><g class="axes">)",
                                caption, left + width + 12, top + height + 10);
  for (int step = 0; step <= 4; ++step) {
    svg += fmt::format(R"(<path d="M{} {}h{}"/><text class="end" x="{}" y="{}">{}</text>)", left,
                       height_of(step, 4), width, left - 6, height_of(step, 4) + 4,
                       step == 0 ? "0" : time_text(most * step / 4));
  }
  return svg + "</g>\n" + marks + "</svg><figcaption>" + caption + "</figcaption></figure>\n";
}

std::string dot(const MatchedKernel& one, int hue, double x, const Spread& time, double most) {
  const std::string title =
      printable_line(one.reference.range.text() + " " + one.id.name.text().substr(0, 160) + ": " +
                     time_text(time.median));
  return fmt::format(
      R"(<g class="series hue{0}"><title>{1}</title><path d="M{2:.1f} {3:.1f}V{4:.1f}"/>)"
      R"(<circle cx="{2:.1f}" cy="{5:.1f}" r="2"/></g>)"
      "\n",
      hue, html::escaped(title), x, height_of(time.low, most), height_of(time.high, most),
      height_of(time.median, most));
}

double largest(const Kernels& kernels, Spread KernelTimes::*time) {
  double most = 1e-9;
  for (const MatchedKernel* one : kernels)
    most = std::max({most, (one->reference.*time).high, (one->target.*time).high});
  return most;
}

std::string in_order(const std::string& caption, const Kernels& kernels,
                     Spread KernelTimes::*time) {
  constexpr double width = 340;
  const double most = largest(kernels, time);
  const double step = width / static_cast<double>(kernels.size());
  std::string marks;
  double x = left + step / 2;
  for (const MatchedKernel* one : kernels) {
    marks += dot(*one, 0, x - std::min(step / 6, 3.0), one->reference.*time, most);
    marks += dot(*one, 1, x + std::min(step / 6, 3.0), one->target.*time, most);
    x += step;
  }
  return chart(caption, width, most, marks);
}

std::string against_each_other(const Kernels& kernels) {
  const double most = largest(kernels, &KernelTimes::duration);
  std::string marks =
      fmt::format(R"(<path class="zero" d="M{} {}l{} -{}"/>)", left, top + height, height, height);
  for (const MatchedKernel* one : kernels) {
    marks += dot(*one, 1, left + height * one->reference.duration.median / most,
                 one->target.duration, most);
  }
  return chart("Target (up) against reference (across)", height, most, marks);
}

}  // namespace

std::string charts(const Kernels& kernels) {
  return R"(<p class="legend"><span class="hue0">● reference</span><span class="hue1">● target</span>)"
         "<span>Medians and quartiles over the iterations.</span></p>\n<div class=\"plots\">\n" +
         in_order("Duration of each kernel, in order", kernels, &KernelTimes::duration) +
         in_order("End time of each kernel, in order", kernels, &KernelTimes::end) +
         against_each_other(kernels) + "</div>\n";
}

}  // namespace muster::tracing
