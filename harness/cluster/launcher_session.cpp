#include "harness/cluster/launcher_session.hpp"

#include <fcntl.h>

#include <fstream>
#include <thread>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "harness/cluster/agent.hpp"
#include "harness/cluster/relay.hpp"
#include "harness/results/output_folder.hpp"

namespace muster {

using namespace std::chrono_literals;

LauncherSession::LauncherSession(const LauncherOptions& options)
    : options_(options),
      launcher_(find_launcher(*options.name, options.arguments)),
      program_(own_path()),
      port_(reserve_port(options.listen)) {
  drop_inherited_request(launcher_.environment);
  if (job_) request_all_gpus(*job_, launcher_.environment);
  launcher_.environment[relay::secret_variable] = listener_.token() + ":" + proof_;
}

LauncherSession::~LauncherSession() {
  constexpr auto patience = 10s;
  const auto began = std::chrono::steady_clock::now();
  for (reap_launchers(); !ending_.empty() && std::chrono::steady_clock::now() - began < patience;
       reap_launchers()) {
    std::this_thread::sleep_for(2ms);
  }
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove(folder_ / folder_token(), ignored);
}

LauncherSession::AgentLaunch LauncherSession::launch_agents(
    const Tasks& tasks, const RankListener::Receiver& receiver) {
  reap_launchers();
  const auto [rank_variable, size_variable] = task_variables(launcher_.kind);
  const AgentArguments arguments{rank_variable,   size_variable, listener_.name(),     port_.port,
                                 port_.addresses, ++launches_,   options_.node_timeout};
  std::vector<std::string> command = arguments.words();
  command.insert(command.begin(), {program_, agent_subcommand});
  AgentLaunch launch{arguments.launch_id, std::make_unique<LauncherRun>(launcher_, tasks, command)};
  listener_.expect(launch.id, [this, receiver](const auto& greeting, auto channel) {
    channel->send(relay::encode(relay::Welcome{proof_}));
    receiver(greeting, std::move(channel));
  });
  return launch;
}

void LauncherSession::end_launch(AgentLaunch launch, bool stuck) {
  constexpr auto time_to_end = 5s;
  listener_.forget(launch.id);
  ending_.push_back(
      {std::move(launch.run), std::chrono::steady_clock::now() + (stuck ? 0s : time_to_end)});
  reap_launchers();
}

void LauncherSession::reap_launchers() {
  ending_.remove_if([this](EndingLauncher& one) {
    const bool ended = one.run->process().poll().has_value();
    if (ended) unlogged_ += one.run->output();
    if (!ended && std::chrono::steady_clock::now() >= one.deadline) {
      one.run->process().kill();
      one.deadline = TimeoutClock::Clock::time_point::max();
    }
    return ended;
  });
  if (folder_.empty() || unlogged_.empty()) return;
  std::ofstream(folder_ / launcher_log_name, std::ios::app) << std::exchange(unlogged_, {});
}

void LauncherSession::open_to_network() {
  if (!is_open_to_network()) listener_.open_to_network(std::move(port_.socket));
}

void LauncherSession::use_folder(const std::filesystem::path& folder) {
  folder_ = std::filesystem::absolute(folder);
  const std::filesystem::path mark = folder_ / folder_token();
  if (!Descriptor(::open(mark.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)))
    throw MachineError("cannot write " + mark.string() + ": " + last_error());
}

}  // namespace muster
