// Commands that the nodes run before the tests: the probe, listings, and the check of MPI.

#include "harness/cluster/cluster.hpp"

namespace muster {

std::vector<Cluster::Answer> Cluster::run_errand(
    const Errand& errand, LaunchedCrew::Terms terms,
    const std::function<void(const RollCall&)>& when_ready) {
  std::vector<Answer> answers;
  terms.notice = [](const std::string&) {};
  terms.take_answer = [&](int rank, const std::string& bytes) { answers[rank].file += bytes; };
  LaunchedCrew crew(exchange_, nodes_, std::move(terms));
  while (!crew.get_ready()) loop().run_for(tick / 4);
  when_ready(crew.agents());
  if (errand.command.empty()) return {};

  Seating seating = errand.seating;
  int running = seating.world_size = crew.agents().size();
  crew.seat(seating);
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
  command.tests = {{"errand", {"errand"}}};
  Source& source = crew.engage(command, take_exit, [](int) {});
  source.abandon();
  for (int rank = 0; rank < seating.world_size; ++rank) {
    Launch launch{{errand.command.front()}};
    for (std::size_t at = 1; at < errand.command.size(); ++at)
      launch.command.push_back(fill_placeholders(errand.command[at], seating, rank));
    if (errand.as_ranks)
      launch.environment =
          rank_environment(crew.base_environment(), seating, rank, errand.variables);
    crew.start(rank, std::move(launch),
               [&answers, rank](std::string_view bytes) { answers[rank].how.add_output(bytes); });
  }
  const auto began = exchange_.now();
  while (running > 0 && !failed &&
         (errand.limit == Seconds::zero() || exchange_.now() - began < errand.limit)) {
    loop().run_for(tick);
    source.on_time();
  }
  return answers;
}

}  // namespace muster
