#include "harness/cluster/slurm_job.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/capture.hpp"

namespace muster {
namespace {

/// The value of `key` in a line of words such as "Nodes=a Mem=1".
std::string field_of(std::string_view line, std::string_view key) {
  for (const std::string& word : split(line, ' ')) {
    if (word.starts_with(key)) return word.substr(key.size());
  }
  return {};
}

bool is_gpu(const std::string& resource) {
  return resource.substr(0, resource.find_first_of(":=")) == "gpu";
}

/// Counts those of a list such as "gpu:a100:2(IDX:0,2),nic:1(IDX:0)".
int gpus_in(const std::string& resources) {
  int count = 0;
  for (const std::string& item : split(resources, ',')) {
    const std::string resource = item.substr(0, item.find('('));
    if (is_gpu(resource))
      count += parse_number<int>(resource.substr(resource.rfind(':') + 1)).value_or(0);
  }
  return count;
}

std::string ask_slurm(const std::string& scontrol, const std::vector<std::string>& question,
                      const Environment& environment) {
  constexpr Seconds limit{60};
  // Only the tail of stdout would be kept.
  std::vector<std::string> command = {"sh", "-c", R"(exec "$0" "$@" >&3)", scontrol};
  command.insert(command.end(), question.begin(), question.end());
  Captured captured = capture(std::move(command), environment, limit);
  if (!captured.succeeded()) {
    throw MachineError("cannot tell which GPUs the job in SLURM_JOB_ID holds: `" + scontrol + " " +
                       shell_join(question) + "` " + captured.describe(limit));
  }
  return std::move(captured.channel);
}

}  // namespace

SlurmJob read_job(const std::string& id, std::string_view text) {
  SlurmJob job{id};
  bool is_own = false;  // the id of an array or a heterogeneous job also shows its other parts
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with("JobId=")) is_own = field_of(line, "JobId=") == id;
    if (!is_own) continue;
    if (trim(line).starts_with("Nodes="))
      job.gpus[field_of(line, "Nodes=")] = gpus_in(field_of(line, "GRES="));
    if (!trim(line).starts_with("TresPerNode=")) continue;
    for (std::string resource : split(field_of(line, "TresPerNode="), ',')) {
      if (resource.starts_with("gres:") || resource.starts_with("gres/")) resource.erase(0, 5);
      if (!is_gpu(resource)) job.other_resources.push_back(std::move(resource));
    }
  }
  return job;
}

std::optional<SlurmJob> find_job(const LauncherCall& call) {
  const auto id = call.environment.find("SLURM_JOB_ID");
  if (id == call.environment.end() || chooses_gpus(call)) return std::nullopt;
  const bool starts_steps = call.kind == LauncherKind::slurm;
  const std::string scontrol =
      starts_steps ? std::filesystem::path(call.program).replace_filename("scontrol") : "scontrol";
  // A container has the job's variables but not Slurm, so its mpirun starts no steps.
  if (!starts_steps && !find_program(scontrol)) return std::nullopt;

  SlurmJob job = read_job(
      id->second, ask_slurm(scontrol, {"--details", "show", "job", id->second}, call.environment));
  std::map<int, std::vector<std::string>> lists;
  for (const auto& [nodes, count] : std::exchange(job.gpus, {})) lists[count].push_back(nodes);
  for (const auto& [count, nodes] : lists) {
    const std::string names =
        ask_slurm(scontrol, {"show", "hostnames", join(nodes, ",")}, call.environment);
    for (const std::string& name : split(trim(names), '\n')) job.gpus[name] = count;
  }
  return job;
}

void drop_inherited_request(Environment& environment) {
  if (!environment.contains("SLURM_JOB_ID")) return;
  for (const char* name :
       {"SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_PER_TASK",
        "SLURM_GRES", "SLURM_GPU_BIND", "SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_TRES",
        "SLURM_CPUS_PER_GPU", "SLURM_MEM_PER_GPU", "SLURM_TRES_BIND", "SLURM_TRES_PER_TASK",
        "SLURMD_TRES_BIND", "SLURM_PTY_PORT", "PMI_FD", "PMI_RANK", "PMI_SIZE"}) {
    environment.erase(name);
  }
}

void request_all_gpus(const SlurmJob& job, Environment& environment) {
  const auto [fewest, most] =
      std::minmax_element(job.gpus.begin(), job.gpus.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; });
  // A node without GPUs could not take part in a step that asks for any.
  if (job.gpus.empty() || fewest->second == 0) return;
  if (fewest->second == most->second) {
    environment["SLURM_GPUS_PER_NODE"] = std::to_string(most->second);
  } else {
    // No count fits unlike nodes. Slurm does not count a step's GPUs by socket, and gives it all.
    environment["SLURM_GPUS_PER_SOCKET"] = "1";
  }
  // A step that asks for GPUs inherits no other resource.
  if (!job.other_resources.empty()) environment["SLURM_GRES"] = join(job.other_resources, ",");
}

void require_all_gpus(const SlurmJob& job, const std::string& host, int found) {
  auto node = job.gpus.find(host);
  if (node == job.gpus.end()) node = job.gpus.find(host.substr(0, host.find('.')));
  if (node == job.gpus.end() || found >= node->second) return;
  throw MachineError("Slurm's job " + job.id + " holds " + counted(node->second, "GPU") + " on " +
                     host + ", but the probe found " + std::to_string(found) +
                     " there. To use fewer on purpose, give srun --launcher-arg=--gpus-per-node=N");
}

}  // namespace muster
