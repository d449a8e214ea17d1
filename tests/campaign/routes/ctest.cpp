#include "tests/campaign/routes/ctest.hpp"

#include <array>

namespace muster::campaign {
namespace {

namespace fs = std::filesystem;

fs::path entries_file(const Workspace& workspace, const CtestForm& form) {
  constexpr std::array sources = {"by_properties", "by_fixture", "by_earlier_entry"};
  const Scenario& scenario = workspace.scenario();
  return workspace.setup().entries / ((scenario.plain ? "plain-" : "linked-") + form.per + "-" +
                                      std::to_string(scenario.world_size) + "-" +
                                      sources.at(static_cast<int>(form.late_source)) + ".cmake");
}

bool names_late_test(const fs::path& output_root, const Scenario& scenario) {
  const Test& test = scenario.tests.back();
  if (!test.late) return false;
  for (const fs::path& run : children_of(output_root)) {
    const std::string result = testing_support::contents(run / "result.json");
    if (result.find('"' + test.full_name() + '"') != std::string::npos &&
        shows_failure(testing_support::contents(run / "junit.xml")))
      return true;
  }
  return false;
}

}  // namespace

CtestForm draw_ctest_form(Random& random) {
  return {random.pick(std::array{"SUITE", "SUITE", "TEST", "BINARY"}),
          random.pick(
              std::array{LateSource::properties, LateSource::fixture, LateSource::earlier_entry})};
}

CtestResult run_ctest(Workspace& workspace, const CtestForm& form, const fs::path& output_root,
                      Variables variables) {
  const fs::path late_file = workspace.folder() / "late";
  const bool after_discovery = form.late_source != LateSource::properties;
  fs::remove(late_file);
  // What ctest remembers of an earlier call would change the order of the entries.
  fs::remove_all(workspace.folder() / "Testing");

  std::string script;
  if (after_discovery) {
    script = "add_test(make_late_file touch \"" + late_file.string() +
             "\")\nset_tests_properties(make_late_file PROPERTIES FIXTURES_SETUP late_file)\n";
  }
  script += "include(\"" + entries_file(workspace, form).string() + "\")\n";
  write_text(workspace.folder() / "CTestTestfile.cmake", script);
  workspace.note(script);

  variables["MUSTER_FLAGS"] = "--output-root '" + output_root.string() + "'";
  const int code = workspace.call({CAMPAIGN_CTEST, "--output-on-failure"}, variables);
  return {code, after_discovery && names_late_test(output_root, workspace.scenario())};
}

Paths entry_folders(const fs::path& output_root) {
  const std::string option = "--entry=";
  for (const fs::path& run : children_of(output_root)) {
    const std::string journal = testing_support::contents(run / "journal.jsonl");
    const std::size_t start = journal.find(option);
    if (start == std::string::npos) continue;
    const std::size_t name = start + option.size();
    fs::rename(run, output_root / journal.substr(name, journal.find('"', name) - name));
  }
  return children_of(output_root);
}

}  // namespace muster::campaign
