#include "tests/campaign/routes/workspace.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace muster::campaign {
namespace {

constexpr std::chrono::seconds patience(300);

}  // namespace

void configure_entries(const Setup& setup) {
  testing_support::Process cmake(
      {CAMPAIGN_CMAKE, "-S", CAMPAIGN_ENTRIES, "-B", setup.entries, "-G", CAMPAIGN_GENERATOR,
       "-DRUNNER=" + setup.runner.string(), "-DLINKED_SUBJECT=" + setup.linked_subject.string(),
       "-DPLAIN_SUBJECT=" + setup.plain_subject.string()},
      setup.entries);
  if (cmake.wait(patience).code != 0)
    throw std::runtime_error("cannot configure the ctest entries:\n" + cmake.output());
}

Workspace::Workspace(const Setup& setup, std::uint64_t seed)
    : setup_(setup), seed_(seed), scenario_(draw_small_scenario(seed)) {
  write_text(folder() / "late", "");
}

const std::filesystem::path& Workspace::subject() const {
  return scenario_.plain ? setup_.plain_subject : setup_.linked_subject;
}

int Workspace::call(const Words& command, Variables variables) {
  std::string line = "$";
  for (const auto& [name, value] : variables) line += " " + name + "='" + value.value_or("") + "'";
  for (const std::string& word : command) line += " " + word;
  note(line);

  variables.insert({{seed_variable, std::to_string(seed_)},
                    {small_variable, "1"},
                    {record_variable, folder() / "record"},
                    {late_variable, folder() / "late"},
                    {"CUDA_VISIBLE_DEVICES", ""},
                    {"CTEST_PARALLEL_LEVEL", std::nullopt},
                    {"MUSTER_RUNNER", std::nullopt},
                    {"RANK", std::nullopt},
                    {"WORLD_SIZE", std::nullopt}});
  testing_support::Process process(command, folder(), variables);
  const int code = process.wait(patience).code;
  note(process.output() + "exit code " + std::to_string(code));
  if (code < 0) throw std::runtime_error(command.front() + " did not end");
  return code;
}

int Workspace::run_subject(const std::filesystem::path& output, const Variables& variables) {
  return call({setup_.runner, "run", subject(), "--ranks", std::to_string(scenario_.world_size),
               "--output", output},
              variables);
}

std::set<std::string> Workspace::take_tests_run() {
  const std::string prefix = "ran ";
  std::set<std::string> tests;
  std::istringstream lines(testing_support::contents(folder() / "record"));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(prefix)) tests.insert(line.substr(prefix.size()));
  }
  std::filesystem::remove(folder() / "record");
  return tests;
}

void write_text(const std::filesystem::path& file, const std::string& text) {
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush))
    throw std::runtime_error("cannot write " + file.string());
}

}  // namespace muster::campaign
