#include "core/model/error.hpp"
#include "core/stats/regression.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/preparation.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/gate/gate.hpp"
#include "reporters/printable.hpp"
#include "reporters/workflow_commands.hpp"

namespace muster {
namespace {

Baseline measurements_in(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return read_baseline(path);
  const Ledger ledger = replay(path);
  return baseline_of(ledger.report(ledger.rank_reports()));
}

const char* label_of(Standing::Kind kind) {
  return kind == Standing::Kind::slower   ? "SLOWER  "
         : kind == Standing::Kind::faster ? "FASTER  "
                                          : "same    ";
}

int compare(const Options& options) {
  if (options.operands.size() != 2) throw UsageError("usage: muster compare [OPTIONS] BASE NEW");
  Baseline base = measurements_in(options.operands[0]);
  std::string text;
  int compared = 0;
  int failed = 0;
  for (const auto& [where, timings] : measurements_in(options.operands[1])) {
    const auto add_line = [&, &where = where](const char* label, const std::string& name,
                                              const std::string& remark) {
      text += printable_line(join(
                  {(label + where.test + "  ").append(name), where.hardware(), remark}, "   ")) +
              "\n";
    };
    for (const auto& [name, before] : base[where]) {
      ++compared;
      const auto now = timings.find(name);
      if (now == timings.end()) {
        ++failed;
        add_line("MISSING ", name, "is no longer measured");
        continue;
      }
      const double tolerance =
          now->second.tolerance.value_or(options.settings.gate.tolerance) / 100;
      const Standing standing = stats::stand(before.medians, now->second.medians, tolerance);
      failed += standing.kind == Standing::Kind::slower ? 1 : 0;
      add_line(label_of(standing.kind), name, describe(standing));
    }
    for (const auto& entry : timings) {
      if (!base[where].contains(entry.first)) add_line("new     ", entry.first, "has no baseline");
    }
  }
  if (compared == 0) {
    throw UsageError(
        options.operands[0] + " and " + options.operands[1] +
        " have no measurement in common, of one test, world size, GPU model and sharing");
  }
  print(without_commands(text) + counted(compared, "measurement") + " compared, " +
        std::to_string(failed) + " slower or missing\n");
  return exit_code(failed > 0 ? Verdict::failed : Verdict::passed);
}

}  // namespace

const Subcommand compare_subcommand = {
    "compare",
    "Compare the measurements of two runs or baseline files",
    "BASE NEW",
    "Each is a baseline file or a run's output folder. It exits 1 if anything is slower or "
    "missing.\n\n"
    "Example:\n"
    "  muster compare main.json muster-results/20260131-120000-1a2b3c4d",
    tolerance_option,
    compare};

}  // namespace muster
