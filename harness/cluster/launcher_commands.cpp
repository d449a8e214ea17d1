#include "harness/cluster/launcher_commands.hpp"

#include <algorithm>
#include <set>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using Words = std::vector<std::string>;
using Names = std::set<std::string>;

/// Each launcher's options that take a value, without their dashes.
struct Dialect {
  Names host_lists;
  Names host_files;
  Names counts;    ///< of tasks or nodes
  Names mappings;  ///< of tasks to nodes
};

const Dialect& dialect_of(LauncherKind kind) {
  static const Dialect open_mpi = {
      {"H", "host"}, {"hostfile", "machinefile"}, {"n", "np", "c", "N", "npernode"}, {"map-by"}};
  static const Dialect hydra = {{"host", "hosts", "hostlist"},
                                {"f", "hostfile", "machinefile", "machine"},
                                {"n", "np", "ppn", "perhost"},
                                {}};
  static const Dialect slurm = {
      {"w", "nodelist"},
      {"F", "nodefile"},
      {"n", "ntasks", "N", "nodes", "ntasks-per-node", "m", "distribution"},
      {}};
  return kind == LauncherKind::open_mpi ? open_mpi : kind == LauncherKind::hydra ? hydra : slurm;
}

/// An option's name, and its value if that is in the same word.
std::pair<std::string, std::optional<std::string>> read_option(const std::string& word,
                                                               LauncherKind kind) {
  const std::size_t dashes = word.find_first_not_of('-');
  if (dashes == 0 || dashes == std::string::npos) return {};
  if (kind == LauncherKind::slurm && dashes == 1 && word.size() > 2)
    return {word.substr(1, 1), word.substr(2)};
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) return {word.substr(dashes), std::nullopt};
  return {word.substr(dashes, equals - dashes), word.substr(equals + 1)};
}

bool has_option(const LauncherCall& call, const Names& names) {
  return std::any_of(call.arguments.begin(), call.arguments.end(), [&](const std::string& word) {
    return names.contains(read_option(word, call.kind).first);
  });
}

/// Removes these options, and returns their values.
Words take_options(Words& arguments, LauncherKind kind, const Names& names) {
  Words values;
  Words rest;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const auto [name, value] = read_option(arguments[at], kind);
    if (!names.contains(name)) {
      rest.push_back(arguments[at]);
    } else if (value || at + 1 < arguments.size()) {
      values.push_back(value ? *value : arguments[++at]);
    }
  }
  arguments = std::move(rest);
  return values;
}

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string host_list(const Tasks& tasks) {
  Words parts;
  for (const auto& [host, count] : tasks.hosts) parts.push_back(host + ":" + std::to_string(count));
  return join(parts, ",");
}

/// Unlike the others, Open MPI passes on only the variables that it is told to.
bool is_forwarded(const std::string& name, const Environment& environment) {
  for (const char* prefix : {"OMPI_", "PMIX_", "PRTE_", "SLURM", "SSH_", "PBS_", "LSB_", "XDG_"}) {
    if (name.starts_with(prefix)) return false;
  }
  // Slurm allots each node GPUs of its own.
  if (name == "CUDA_VISIBLE_DEVICES" && environment.contains("SLURM_JOB_ID"))
    return environment.at(name).empty();
  const Names of_this_host = {"HOSTNAME", "DISPLAY", "TMPDIR", "PWD", "OLDPWD", "_", ""};
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !of_this_host.contains(name) && std::all_of(name.begin(), name.end(), is_plain);
}

Words for_open_mpi(const LauncherCall& call, const Tasks& tasks) {
  Words words;
  if (tasks.hosts.empty()) {
    words = {"--map-by", "ppr:1:node"};
  } else if (!tasks.only_here) {  // --host hides from it that ranks outnumber the cores
    words = {"--host", host_list(tasks)};
  }
  if (!has_option(call, {"oversubscribe", "nooversubscribe"}))
    words.emplace_back("--oversubscribe");
  if (!has_option(call, {"bind-to", "cpu-set", "cpu-list", "map-by"}))
    append(words, {"--bind-to", "none"});
  if (!has_option(call, {"wdir", "wd"})) append(words, {"--wdir", "/"});
  for (const auto& [name, value] : call.environment) {
    if (is_forwarded(name, call.environment)) append(words, {"-x", name});
  }
  return words;
}

Words for_hydra(const LauncherCall& call, const Tasks& tasks) {
  Words words = tasks.hosts.empty() ? Words{"-ppn", "1"} : Words{"-hosts", host_list(tasks)};
  if (!has_option(call, {"wdir"})) append(words, {"-wdir", "/"});
  return words;
}

/// Removes the variables from which srun would take the whole job's task and node counts.
Words for_slurm(const LauncherCall& call, const Tasks& tasks, Environment& environment) {
  for (const char* name : {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE",
                           "SLURM_DISTRIBUTION", "SLURM_HOSTFILE", "SLURM_EXPORT_ENV"}) {
    environment.erase(name);
  }
  if (!tasks.hosts.empty() || has_option(call, dialect_of(call.kind).host_lists)) {
    environment.erase("SLURM_NNODES");
    environment.erase("SLURM_JOB_NUM_NODES");
  }
  Words words = {"--job-name=muster", "--export=ALL", "--input=none", "--chdir=/",
                 "--cpu-bind=none",   "--overlap",    "--wait=0",     "--kill-on-bad-exit=1"};
  if (!tasks.hosts.empty()) {
    append(words, {"--overcommit", "--distribution=arbitrary", "--nodelist=" + tasks.host_file});
  } else {
    words.emplace_back("--ntasks-per-node=1");
    if (tasks.nodes) words.push_back("--nodes=" + std::to_string(*tasks.nodes));
  }
  return words;
}

}  // namespace

int Tasks::count() const {
  int count = 0;
  for (const HostShare& share : hosts) count += share.tasks;
  return hosts.empty() ? nodes.value_or(0) : count;
}

std::string host_lines(const std::vector<HostShare>& hosts) {
  std::string lines;
  for (const auto& [host, count] : hosts) {
    for (int task = 0; task < count; ++task) lines.append(host) += '\n';
  }
  return lines;
}

std::pair<Words, Environment> command_for(const LauncherCall& call, const Tasks& tasks) {
  const Dialect& dialect = dialect_of(call.kind);
  LauncherCall own = call;
  if (tasks.hosts.empty()) {
    take_options(own.arguments, call.kind, dialect.mappings);
  } else if (!tasks.only_here || call.kind != LauncherKind::open_mpi) {
    take_options(own.arguments, call.kind, dialect.host_lists);
    take_options(own.arguments, call.kind, dialect.host_files);
    own.environment.erase("HYDRA_HOST_FILE");
  }
  Words words = {call.program};
  append(words, call.kind == LauncherKind::open_mpi ? for_open_mpi(own, tasks)
                : call.kind == LauncherKind::hydra  ? for_hydra(own, tasks)
                                                    : for_slurm(own, tasks, own.environment));
  append(words, own.arguments);
  if (const int count = tasks.count(); count > 0) append(words, {"-n", std::to_string(count)});
  return {std::move(words), std::move(own.environment)};
}

void check_arguments(const LauncherCall& call) {
  for (const std::string& word : call.arguments) {
    if (dialect_of(call.kind).counts.contains(read_option(word, call.kind).first)) {
      throw UsageError("--launcher-arg " + word +
                       ": the plan says how many ranks each node gets. Use --ranks and --nodes");
    }
  }
}

bool chooses_gpus(const LauncherCall& call) {
  if (call.environment.contains("SLURM_STEP_GRES")) return true;
  if (call.kind == LauncherKind::slurm) {
    return has_option(call, {"G", "gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task",
                             "gres", "tres-per-task"});
  }
  const auto visible = call.environment.find("CUDA_VISIBLE_DEVICES");
  return visible != call.environment.end() && visible->second.empty();
}

NamedHosts named_hosts(const LauncherCall& call) {
  Words arguments = call.arguments;
  const Dialect& dialect = dialect_of(call.kind);
  NamedHosts named{take_options(arguments, call.kind, dialect.host_lists),
                   take_options(arguments, call.kind, dialect.host_files)};
  const auto file = call.environment.find("HYDRA_HOST_FILE");
  if (call.kind == LauncherKind::hydra && file != call.environment.end() && named.files.empty())
    named.files.push_back(file->second);
  return named;
}

Words hosts_in(const std::string& text) {
  Words hosts;
  for (const std::string& line : split(text, '\n')) {
    for (const std::string& item : split(line.substr(0, line.find('#')), ',')) {
      const std::string_view entry = trim(item);
      const std::string host(entry.substr(0, entry.find_first_of(": \t")));
      if (!host.empty() && std::count(hosts.begin(), hosts.end(), host) == 0) hosts.push_back(host);
    }
  }
  return hosts;
}

std::pair<const char*, const char*> task_variables(LauncherKind kind) {
  if (kind == LauncherKind::open_mpi) return {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"};
  if (kind == LauncherKind::hydra) return {"PMI_RANK", "PMI_SIZE"};
  return {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"};
}

}  // namespace muster
