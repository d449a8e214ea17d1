#include "harness/doctor/examine.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/cluster/launcher.hpp"
#include "harness/doctor/api.hpp"
#include "harness/doctor/children.hpp"
#include "harness/doctor/diagnosis.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/launch/preload.hpp"
#include "harness/launch/scratch_folder.hpp"
#include "harness/profile/installed.hpp"
#include "harness/results/earlier_run.hpp"
#include "reporters/text/case_message.hpp"

namespace muster::doctor {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void add_nccl_in(const fs::path& root, Words& found) {
  for (const char* folder : {"lib", "lib64"}) {
    const fs::path file = root / folder / nccl_api::library;
    if (std::error_code ignored; !root.empty() && fs::exists(file, ignored))
      found.push_back(fs::absolute(file));
  }
}

/// NVIDIA's wheel, which PyTorch depends on. Nothing is imported.
Words nccl_of_python(const Options& options) {
  const Captured answer = capture(
      {"sh", "-c", R"(exec "$0" -c 'import sys; print(*sys.path, sep="\n")' >&3)", options.python},
      inherited_environment(), options.probe_timeout);
  Words found;
  for (const std::string& folder : split(answer.channel, '\n')) {
    if (!folder.empty()) add_nccl_in(fs::path(folder) / "nvidia/nccl", found);
  }
  if (!found.empty() || !options.was_given("--python")) return found;
  throw UsageError(
      "--python: " + options.python + " " +
      (answer.succeeded() ? "has no nvidia-nccl package" : answer.describe(options.probe_timeout)));
}

Words nccl_candidates(const Options& options) {
  Words of_python = nccl_of_python(options);
  if (options.was_given("--python")) return of_python;
  Words found;
  for (const char* name : {"NCCL_ROOT", "NCCL_HOME"})
    add_nccl_in(variable(name).value_or(""), found);
  found.emplace_back(nccl_api::library);
  add_nccl_in(variable("CONDA_PREFIX").value_or(""), found);
  add_nccl_in(variable("CUDA_HOME").value_or("/usr/local/cuda"), found);
  found.insert(found.end(), of_python.begin(), of_python.end());
  return found;
}

Libraries find_libraries(const Options& options) {
  Words command = nccl_candidates(options);
  command.insert(command.begin(), {own_executable(), versions_subcommand});
  const Captured answer = capture(command, inherited_environment(), options.probe_timeout);
  if (!answer.succeeded()) return {.error = "its check " + answer.describe(options.probe_timeout)};
  const auto found = nlohmann::json::parse(answer.channel);
  return {found.at("cuda").get<int>(), found.at("nccl").get<int>(),
          found.at("path").get<std::string>()};
}

/// Through `muster exec`, so that the ranks are placed, started and watched as a test's are.
void run_trial(Trial& trial, const std::string& nccl, const Options& options) {
  const ScratchFolder folder(fs::absolute(fs::temp_directory_path()));
  const std::string runner = fs::read_symlink(own_executable());
  const Seconds timeout = options.settings.timeout;
  Words command = {runner,
                   "exec",
                   "--launcher=fork",
                   "--ranks=" + std::to_string(trial.ranks),
                   trial.ranks > 1 ? "--needs=nccl" : "--needs=gpu",
                   "--timeout=" + decimal(timeout.count()),
                   "--probe-timeout=" + decimal(options.probe_timeout.count()),
                   "--output=" + (folder.path() / "run").string()};
  if (trial.shares) command.emplace_back("--share-gpus");
  command.insert(command.end(), {"--", runner, rank_subcommand, folder.path()});
  if (!nccl.empty()) command.push_back(nccl);

  Environment environment = inherited_environment();
  // The last three let a launcher start one doctor on each node.
  for (const char* name : {"MUSTER_FLAGS", "GITHUB_ACTIONS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                           "SLURM_STEP_NUM_TASKS"})
    environment.erase(name);
  environment.emplace("NCCL_DEBUG", "WARN");
  // No limit: it has its own, and may wait for another run to release the GPUs.
  const Captured ending = capture(command, environment, {});
  trial.message = "muster exec " + ending.describe({});
  if (!fs::exists(folder.path() / "run/result.json")) return;
  const Report report = read_earlier_run(folder.path() / "run").report;
  if (report.cases.empty() || report.verdict == Verdict::error) return;
  CaseResult result = report.cases.front();
  result.info.rerun.clear();  // it names the folder, which is about to go
  trial = {trial.ranks, trial.shares, result.outcome, fs::exists(folder.path() / wrong_value_file),
           case_message(result)};
}

std::optional<std::uint64_t> free_shared_memory() {
  struct statvfs shm {};
  if (::access("/dev/shm", W_OK) != 0 || ::statvfs("/dev/shm", &shm) != 0) return std::nullopt;
  return shm.f_bavail * shm.f_frsize;
}

std::optional<std::uint64_t> limit_on(int resource, rlim_t rlimit::*which = &rlimit::rlim_cur) {
  rlimit limit{};
  if (::getrlimit(resource, &limit) != 0 || limit.*which == RLIM_INFINITY) return std::nullopt;
  return limit.*which;
}

bool counters_forbidden() {
  std::ifstream parameters("/proc/driver/nvidia/params");
  for (std::string line; std::getline(parameters, line);) {
    if (line == "RmProfilingAdminOnly: 1") return ::geteuid() != 0;
  }
  return false;
}

Tool launcher_named(const std::string& name, Seconds patience) {
  const auto path = find_program(name);
  if (!path) return {name};
  try {
    const LauncherKind kind = find_launcher(name, {}).kind;
    if (kind == LauncherKind::slurm) {  // the others were known by their answer to this
      const Captured answer = capture({*path, "--version"}, inherited_environment(), patience);
      if (!answer.succeeded())
        return {name, false, *path + " --version " + answer.describe(patience)};
    }
    if (kind == LauncherKind::open_mpi && ::geteuid() == 0 &&
        !variable("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM")) {
      return {name, false,
              *path +
                  " refuses root, unless OMPI_ALLOW_RUN_AS_ROOT and OMPI_ALLOW_RUN_AS_ROOT_CONFIRM "
                  "are 1"};
    }
    const char* const maker = kind == LauncherKind::slurm      ? "Slurm's, "
                              : kind == LauncherKind::open_mpi ? "Open MPI's, "
                                                               : "MPICH's, ";
    return {name, true, maker + *path};
  } catch (const MachineError& error) {
    return {name, false, error.what()};
  }
}

Tool profiler_named(const std::string& name) {
  try {
    const profile::Installed tool = profile::find_tool({.tool = name});
    return {name, true, (tool.release.year == 0 ? "" : tool.release.text() + ", ") + tool.path};
  } catch (const UsageError& error) {
    return {name, false, error.what()};
  }
}

}  // namespace

Facts examine(const Options& options) {
  std::error_code ignored;
  Facts facts{.required_gpus = options.was_given("--require-gpus") ? options.require_gpus : 1,
              .visible_devices = variable("CUDA_VISIBLE_DEVICES"),
              .free_shared_memory = free_shared_memory(),
              .limits = {limit_on(RLIMIT_NOFILE, &rlimit::rlim_max), limit_on(RLIMIT_NPROC),
                         limit_on(RLIMIT_MEMLOCK), limit_on(RLIMIT_AS)},
              .has_infiniband =
                  fs::directory_iterator("/dev/infiniband", ignored) != fs::directory_iterator(),
              .counters_forbidden = counters_forbidden()};
  try {
    for (Environment of_a_rank : {Environment{}, Environment{{shake::variable, ""}}})
      add_preloaded_library(of_a_rank);
  } catch (const MachineError& error) {
    facts.installation_error = error.what();
  }
  try {
    facts.machine = probe_machine(options.probe_timeout);
    facts.trial = trial_for(*facts.machine);
  } catch (const MachineError& error) {
    facts.probe_error = error.what();
  }
  if (facts.trial) {
    facts.libraries = find_libraries(options);
    try {
      run_trial(*facts.trial, facts.libraries.nccl_path, options);
    } catch (const std::exception& error) {  // the other facts may well say why
      facts.trial->message = error.what();
    }
  }
  for (const char* name : {"mpirun", "srun"})
    facts.launchers.push_back(launcher_named(name, options.probe_timeout));
  for (const char* name : {"trace", "nsys", "ncu", "sanitizer"})
    facts.profilers.push_back(profiler_named(name));
  return facts;
}

}  // namespace muster::doctor
