// Commands that the nodes run before the tests: the probe, listings, and the check of MPI.

#include "harness/cluster/cluster.hpp"

namespace muster {

std::vector<Cluster::Answer> Cluster::run_remotely(
    const RemoteCommand& remote, LaunchedRanks::Request request,
    const std::function<void(const AgentConnections&)>& when_ready) {
  std::vector<Answer> answers;
  request.notice = [](const std::string&) {};
  request.take_answer = [&](int rank, const std::string& bytes) { answers[rank].file += bytes; };
  LaunchedRanks processes(session_, nodes_, std::move(request));
  while (!processes.get_ready()) session_.loop().run_for(tick / 4);
  when_ready(processes.agents());
  if (remote.command.empty()) return {};

  WorldSetup world = remote.world;
  int running = world.world_size = processes.agents().size();
  processes.complete_world(world);
  world.scratch = world.output;
  answers.resize(running);
  bool failed = false;
  const auto take_exit = [&](int rank, const Event& event) {
    const auto* exit = std::get_if<event::Exited>(&event);
    if (exit == nullptr) return;
    answers[rank].how.exit = *exit;
    failed = failed || !answers[rank].how.succeeded();
    --running;
  };
  Program command;
  command.tests = {{"command", {"command"}}};
  Source& source = processes.open_source(command, take_exit, [](int, const Observation&) {});
  source.abandon();
  for (int rank = 0; rank < world.world_size; ++rank) {
    Launch launch{{remote.command.front()}};
    for (std::size_t at = 1; at < remote.command.size(); ++at)
      launch.command.push_back(fill_placeholders(remote.command[at], world, rank));
    if (remote.as_ranks)
      launch.environment =
          rank_environment(processes.base_environment(), world, rank, remote.variables);
    processes.start(rank, std::move(launch), [&answers, rank](std::string_view bytes) {
      answers[rank].how.add_output(bytes);
    });
  }
  const auto began = session_.now();
  while (running > 0 && !failed &&
         (remote.limit == Seconds::zero() || session_.now() - began < remote.limit)) {
    session_.loop().run_for(tick);
    source.on_time();
  }
  return answers;
}

}  // namespace muster
