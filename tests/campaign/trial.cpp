#include "tests/campaign/trial.hpp"

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/campaign/pytest_subject.hpp"
#include "tests/support/process.hpp"

namespace muster::campaign {
namespace {

using namespace testing_support;

// No peer of a fault is stuck, so this is never used up: it only lets slow ranks have their say.
constexpr const char* grace = "30";
constexpr std::chrono::seconds patience(400);

Evidence read_evidence(const std::filesystem::path& file) {
  Evidence evidence;
  std::istringstream lines(contents(file));
  std::string what;
  std::string subject;
  for (int rank = 0; lines >> what >> subject >> rank;)
    (what == "fired" ? evidence.fired : evidence.ran)[subject].insert(rank);
  return evidence;
}

/// Nothing if the file is missing or broken, which the oracle counts as lost results.
std::vector<Entry> read_entries(const std::filesystem::path& file) {
  std::vector<Entry> entries;
  const auto result = nlohmann::json::parse(contents(file), nullptr, false);
  if (result.is_discarded()) return entries;
  for (const auto& test : result.at("tests"))
    entries.push_back(
        {scenarios_name(test.at("name")), test.at("outcome"), test.at("blamed_ranks")});
  return entries;
}

}  // namespace

Trial run_trial(std::uint64_t seed, Build build) {
  const Scenario scenario = draw_scenario(seed, build);
  const Scratch scratch;
  const std::string record = scratch.path() / "record";
  const std::array subjects = {"campaign_subject", "campaign_plain_subject",
                               "campaign_mpi_subject"};
  Words command = build == Build::pytest
                      ? prepare_pytest(scenario, scratch.path())
                      : Words{"run", std::filesystem::path(CAMPAIGN_SUBJECT)
                                         .replace_filename(subjects.at(static_cast<int>(build)))};
  command.insert(command.begin(), CAMPAIGN_RUNNER);
  command.insert(command.end(),
                 {"--ranks", std::to_string(scenario.world_size), "--timeout",
                  std::to_string(scenario.limit), "--grace", grace, "--output", "results"});
  if (build == Build::mpi) command.insert(command.end(), {"--launcher", "mpirun.openmpi"});
  Process runner(command, scratch.path(),
                 {{seed_variable, std::to_string(seed)},
                  {build_variable, std::to_string(static_cast<int>(build))},
                  {record_variable, record},
                  {"RANK", std::nullopt},
                  {"CUDA_VISIBLE_DEVICES", ""}});
  const int exit_code = runner.wait(patience).code;
  const std::vector<int> leaked = processes_with(record_variable + ("=" + record));

  const Evidence evidence = read_evidence(record);
  Trial trial{.test_count = scenario.tests.size(),
              .complaints = judge(scenario, evidence,
                                  read_entries(scratch.path() / "results/result.json"), exit_code),
              .output = runner.output()};
  for (const Fault& fault : scenario.faults) {
    if (evidence.fired.contains(fault.subject)) trial.fired.push_back(fault);
  }
  for (const int pid : leaked) {
    trial.complaints.push_back(
        {Flaw::leaked_process, "process " + std::to_string(pid) + " outlived the runner"});
    ::kill(pid, SIGKILL);
  }
  return trial;
}

}  // namespace muster::campaign
