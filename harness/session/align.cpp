#include <map>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "harness/trace/alignment.hpp"
#include "harness/trace/load.hpp"
#include "harness/trace/marks.hpp"
#include "reporters/files.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using tracing::Alignment;
using tracing::Timeline;
using tracing::Typical;

/// One operand: PATH, or PATH@RANK for one of its ranks.
struct Trace {
  explicit Trace(const std::string& operand) : path(operand) {
    std::optional<int> only;
    if (std::error_code ignored; !std::filesystem::exists(operand, ignored)) {
      const std::size_t at = operand.rfind('@');
      if (at != std::string::npos) only = parse_number<int>(operand.substr(at + 1));
      if (only) path.resize(at);
    }
    std::filesystem::path folder = path;
    if (folder.filename() == tracing::perfetto_file) folder.remove_filename();
    const std::filesystem::path problems = folder / "profile-problems.csv";
    if (std::error_code ignored; !only && std::filesystem::exists(problems, ignored)) {
      throw UsageError("the profile " + path + " is not whole, as " + problems.string() +
                       " says. Choose a rank that is, as " + name_of(0));
    }
    for (Timeline& timeline : tracing::load_timelines(path, only)) {
      if (!timeline.flaw.empty())
        throw UsageError("the trace " + name_of(timeline.rank) + " " + timeline.flaw);
      if (!timeline.operations.empty()) ranks[timeline.rank].push_back(std::move(timeline));
    }
    if (ranks.empty())
      throw UsageError(path + " has no GPU work" + (only ? " of " + rank_list({*only}) : ""));
  }

  std::string name_of(int rank) const { return path + "@" + std::to_string(rank); }

  /// A trace with one rank is compared with every rank of the other side.
  int rank_for(int rank, const std::string& asker) const {
    if (ranks.size() == 1) return ranks.begin()->first;
    if (ranks.contains(rank)) return rank;
    throw UsageError(path + " has no " + rank_list({rank}) + " to go with " + asker +
                     ". Choose one of its ranks, as " + name_of(ranks.begin()->first));
  }

  std::string path;
  std::map<int, tracing::Timelines> ranks;
};

/// Graphs that hold only a part of the eager run's work, or other work, stay as they are.
void mark(std::vector<Trace>& traces, const Trace& eager) {
  std::size_t marked = 0;
  for (Trace& trace : traces) {
    for (auto& [rank, timelines] : trace.ranks) {
      for (const Timeline& source : eager.ranks.at(eager.rank_for(rank, trace.name_of(rank)))) {
        for (Timeline& timeline : timelines) marked += carry_marks(source, timeline);
      }
    }
  }
  if (marked == 0) {
    throw UsageError("--marks: no graph in the traces is like a range of " + eager.path +
                     ". It must be an eager run of the same work, with NVTX ranges");
  }
}

std::vector<Alignment> align_all(const std::vector<Trace>& traces, const AlignOptions& options) {
  tracing::Choice choice{options.iteration, options.ranges,
                         static_cast<std::size_t>(options.warm_up)};
  tracing::Choice of_reference = choice;
  choice.ranges_optional = true;
  if (options.reference_iterations)
    of_reference.span = tracing::read_iteration_span(*options.reference_iterations);
  const Trace& reference = traces.front();
  std::map<int, Typical> references;
  std::vector<Alignment> alignments;
  for (auto target = traces.begin() + 1; target != traces.end(); ++target) {
    std::vector<int> unpaired;
    for (const auto& entry : reference.ranks) {
      if (reference.ranks.size() > 1 && !target->ranks.contains(entry.first))
        unpaired.push_back(entry.first);
    }
    if (!unpaired.empty()) {
      print(harmless(printable_line(target->path) + " is not compared on " + rank_list(unpaired) +
                     "\n"));
    }
    for (const auto& [rank, timelines] : target->ranks) {
      const std::string name = target->name_of(rank);
      const int other = reference.rank_for(rank, name);
      if (name == reference.name_of(other)) continue;
      if (!references.contains(other)) {
        references[other] =
            typical_iteration(reference.ranks.at(other), of_reference, reference.name_of(other));
      }
      Alignment& one = alignments.emplace_back(
          align(references[other], typical_iteration(timelines, choice, name)));
      one.reference.name = reference.name_of(other);
      one.target.name = name;
    }
  }
  if (!alignments.empty()) return alignments;
  throw UsageError(
      "the targets are the reference itself. For its other ranks against rank 0, "
      "give the reference as " +
      reference.name_of(0));
}

}  // namespace

int align_traces(const Options& options) {
  if (options.operands.size() < 2) throw UsageError("expected a reference and at least one target");
  // An earlier verdict must not outlast a run that cannot give one.
  for (const char* name : {"alignment.json", "alignment.html"}) {
    std::error_code ignored;
    if (options.output) std::filesystem::remove(*options.output / name, ignored);
  }
  std::vector<Trace> traces(options.operands.begin(), options.operands.end());
  for (const std::string& eager : options.align.marks) mark(traces, Trace(eager));
  const std::vector<Alignment> alignments = align_all(traces, options.align);

  const tracing::Limits limits{options.align.tolerance / 100, options.align.least_match / 100};
  const OutputFolder folder(options.output, options.output_root);
  const std::filesystem::path page = folder.path() / "alignment.html";
  write_file(page, alignment_page(alignments, limits));
  write_file(folder.path() / "alignment.json", alignment_json(alignments, limits));
  const bool passed = all_agree(alignments, limits);
  print(harmless(alignment_text(alignments, limits) + "\n" + (passed ? "PASSED" : "FAILED") +
                 "  See " + printable_line(page.string()) + "\n"));
  return passed ? 0 : 1;
}

}  // namespace muster
