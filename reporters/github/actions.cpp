#include "reporters/github/actions.hpp"

#include <fcntl.h>

#include "core/model/error.hpp"
#include "core/model/verdict.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "reporters/github/annotations.hpp"
#include "reporters/github/workspace.hpp"
#include "reporters/markdown/summary.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// GitHub drops the whole summary of a step if it is any larger.
constexpr std::size_t max_step_summary_bytes = 1 << 20;

std::string value_of(const char* name) { return variable(name).value_or(""); }

bool under_ctest() {
  return variable("CTEST_INTERACTIVE_DEBUG_MODE") || variable("DASHBOARD_TEST_FROM_CTEST");
}

void annotate(const Report& report, Console& console) {
  const fs::path directory = report.manifest.directory;
  const fs::path given = value_of("GITHUB_WORKSPACE");
  const fs::path& workspace = given.empty() ? directory : given;
  console.commands(annotations(report, [&](const std::string& name) {
    return find_in_workspace(workspace, directory, name);
  }));
}

void summarise(const Report& report, const fs::path& file, Console& console) {
  // The rest of the room is kept for the headlines of later runs that fail.
  constexpr std::size_t usual_limit = max_step_summary_bytes - (128 << 10);
  const bool is_green = (report.verdict == Verdict::passed || report.verdict == Verdict::skipped) &&
                        count_of(Outcome::flaky, report.cases) == 0;
  // A page for each of ctest's entries would bury the failures.
  if (!is_green || !under_ctest()) {
    if (append_to_summary(file, summary_markdown(report), usual_limit)) return;
    console.notice("the step's summary has no room for this run's; see summary.md");
  }
  append_to_summary(file, headline_markdown(report),
                    is_green ? usual_limit : max_step_summary_bytes);
}

}  // namespace

bool append_to_summary(const fs::path& file, std::string_view text, std::size_t limit) {
  const Descriptor summary(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (summary) {
    lock_exclusively(summary.get());
    // The previous writer may have left a paragraph open.
    const std::size_t size = size_of_file(summary.get());
    const std::string addition = (size == 0 ? "" : "\n") + std::string(text);
    if (size + addition.size() > limit) return false;
    if (write_all(summary.get(), addition)) return true;
  }
  throw MachineError("cannot write " + file.string() + ": " + last_error());
}

void tell_github_actions(const Report& report, Console& console) {
  if (value_of("GITHUB_ACTIONS") != "true") return;
  const std::string choice = value_of("MUSTER_GITHUB");
  if (choice == "off") return;
  if (!choice.empty() && choice != "on")
    console.notice("MUSTER_GITHUB takes on or off, so '" + choice + "' is ignored");
  annotate(report, console);
  try {
    const fs::path file = value_of("GITHUB_STEP_SUMMARY");
    if (!file.empty()) summarise(report, file, console);
  } catch (const MachineError& error) {
    console.notice(std::string("GITHUB_STEP_SUMMARY: ") + error.what());
  }
}

}  // namespace muster
