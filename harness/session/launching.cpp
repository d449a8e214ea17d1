#include "harness/session/launching.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/cluster/launcher.hpp"
#include "harness/cluster/mpi_world.hpp"
#include "harness/launch/elf_symbols.hpp"
#include "harness/launch/plain_listing.hpp"

namespace muster {
namespace {

/// False if the check itself fails: the ranks will then fail in the same way.
bool is_world_of_one(Cluster& cluster, const std::string& program) {
  constexpr Seconds limit{30};
  const Cluster::RemoteCommand remote{
      .command = {own_path(), mpi_world_subcommand, program, "{junit}"},
      .limit = limit,
      .as_ranks = false};
  const std::vector<Cluster::Answer> answers = cluster.run_on_ranks(remote, {.world_size = 2});
  return std::any_of(answers.begin(), answers.end(),
                     [](const Cluster::Answer& answer) { return answer.file == "1"; });
}

void refuse_if_lone(const Options& options, Cluster* cluster, const std::string& name,
                    const std::string& file) {
  const MpiUse use = mpi_use_of(file);
  if (cluster == nullptr && (use.initialises || (use.linked && !options.launcher.name))) {
    throw UsageError(name + (use.initialises ? " calls MPI_Init" : " links MPI") +
                     ". Each rank that muster forks would be an MPI world of one, and pass. Add "
                     "--launcher mpirun or --launcher srun" +
                     (use.initialises ? "" : ", or --launcher fork if it never starts MPI"));
  }
  if (cluster == nullptr || !use.linked) return;
  // Starting Open MPI is slow. Under its own launcher, leave the rare mismatch to the ranks' check.
  if (use.open_mpi && cluster->launcher_kind() == LauncherKind::open_mpi &&
      options.settings.preload)
    return;
  if (is_world_of_one(*cluster, std::filesystem::absolute(file).lexically_normal())) {
    throw UsageError("under " + *options.launcher.name + ", each rank of " + name +
                     " would be an MPI world of one, and pass. Give --launcher the mpirun of the "
                     "MPI that it is linked with, or give srun --launcher-arg=--mpi=pmix or pmi2");
  }
}

/// `srun --pty` gives its first task a terminal, and the other tasks' shells end at once for lack
/// of input. The tasks of an srun in that shell inherit its variables, but not its terminal.
bool is_in_sruns_shell() {
  return variable("SLURM_PTY_PORT") && variable("SLURM_PROCID") == "0" &&
         variable("SLURM_TASK_PID") != std::to_string(::getpid()) &&
         Descriptor(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/// With --gpus-per-task, that shell has only its own task's GPUs.
void require_gpus_of_all_tasks() {
  const auto own = std::ssize(split(variable("SLURM_STEP_GPUS").value_or(""), ','));
  const int all = parse_number<int>(variable("SLURM_GPUS_ON_NODE").value_or("")).value_or(0);
  if (own == 0 || own >= all || !is_in_sruns_shell()) return;
  throw MachineError("Slurm binds this shell to " + std::to_string(own) + " of its " +
                     counted(all, "GPU") +
                     " on this node. Add --launcher srun, or start the shell with --gpu-bind=none");
}

}  // namespace

void refuse_foreign_launcher() {
  std::vector<const char*> names = {"OMPI_COMM_WORLD_SIZE"};
  if (!is_in_sruns_shell()) {
    names.insert(names.end(), {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  } else if (variable("PMI_SIZE") != variable("SLURM_STEP_NUM_TASKS") ||
             variable("PMI_RANK") != "0") {  // with --mpi=pmi2, srun sets these for the shell too
    names.push_back("PMI_SIZE");
  }
  for (const char* name : names) {
    if (const auto tasks = variable(name); tasks && parse_number<int>(*tasks) > 1) {
      throw UsageError("this is one of " + *tasks + " tasks of another launcher (" + name +
                       " is set). muster starts the ranks itself: run it once, with --ranks " +
                       *tasks + ", and with --launcher if they need one");
    }
  }
}

std::unique_ptr<Cluster> cluster_for(const Options& options) {
  LauncherOptions launcher = options.launcher;
  if (!options.topology && !(launcher.chosen() && is_srun(*launcher.name)))
    require_gpus_of_all_tasks();
  if (!launcher.chosen()) {
    const char* flag = launcher.nodes > 1            ? "--nodes"
                       : !launcher.arguments.empty() ? "--launcher-arg"
                       : launcher.listen             ? "--listen"
                                                     : nullptr;
    // An explicit fork undoes all that MUSTER_FLAGS says of a launcher.
    if (flag == nullptr || (launcher.name && launcher.nodes <= 1)) return nullptr;
    throw UsageError(std::string(flag) + " needs --launcher mpirun or --launcher srun");
  }
  if (options.settings.debugged_rank) {
    throw UsageError(
        "--debug needs the terminal, which a launcher's ranks do not have. --hold keeps stuck "
        "ranks "
        "to attach to");
  }
  launcher.start_limit = options.probe_timeout;
  return std::make_unique<Cluster>(launcher);
}

void refuse_lone_mpi_ranks(const Options& options, const Work& work, Cluster* cluster) {
  std::vector<bool> has_peers(work.binaries.size());
  for (const PlannedCase& one : work.plan.cases) {
    if (!one.placement.skip && one.placement.world_size > 1) has_peers[one.binary] = true;
  }
  for (std::size_t i = 0; i < has_peers.size(); ++i) {
    if (!has_peers[i]) continue;
    const Binary& binary = work.binaries[i];
    const bool is_command = !traits_of(binary.listing.kind).is_test_binary;
    refuse_if_lone(options, cluster, binary.path,
                   is_command ? find_program(binary.path).value_or("") : as_command(binary.path));
    // The MPI program may be an argument of a wrapper, such as env or timeout. --launcher fork
    // turns this check off.
    if (!is_command || is_launcher_name(binary.path) ||
        (cluster == nullptr && options.launcher.name))
      continue;
    for (const std::string& word : options.arguments) {
      if (is_launcher_name(word)) break;
      if (const auto file = find_program(word)) refuse_if_lone(options, cluster, word, *file);
    }
  }
}

std::optional<Listing> list_in_cluster(Cluster& cluster, const Options& options,
                                       const std::string& path, const Placement& placement,
                                       Cluster::RemoteCommand remote) {
  remote.command = {as_command(path)};
  remote.command.insert(remote.command.end(), options.arguments.begin(), options.arguments.end());
  remote.command.emplace_back("--gtest_list_tests");
  if (options.googletest.filter) remote.command.emplace_back("--gtest_filter=*");
  remote.command.emplace_back("--gtest_output=xml:{junit}");
  std::vector<std::optional<std::string>> files;
  for (const Cluster::Answer& answer : cluster.run_on_ranks(remote, placement)) {
    if (files.emplace_back(answer.how.list_of_tests(answer.file)) == "" && answer.how.succeeded())
      files.back().reset();
  }
  return read_plain_listing(files);
}

}  // namespace muster
