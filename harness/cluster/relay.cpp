#include "harness/cluster/relay.hpp"

#include "core/protocol/codec.hpp"

namespace muster {

using protocol::Is;

auto fields(Is<Gpu> auto& m) { return std::tie(m.index, m.uuid); }
auto fields(Is<LackingTest> auto& m) { return std::tie(m.name, m.ranks); }
auto fields(Is<Program> auto& m) {
  return std::tie(m.kind, m.welcome, m.tests, m.restarted, m.preload, m.lacking);
}

namespace event {
constexpr Exited::Way last_of(Exited::Way /*any*/) { return Exited::Way::left_mpi; }
}  // namespace event

namespace relay {

auto fields(Is<Welcome> auto& m) { return std::tie(m.proof, m.relay_version); }
auto fields(Is<Lock> auto& m) { return std::tie(m.gpus, m.held); }
auto fields(Is<Start> auto& m) {
  return std::tie(m.program, m.command, m.variables, m.directory, m.output, m.output_token);
}
auto fields(Is<Suspend> auto& m) { return std::tie(m.is_suspended); }
auto fields(Is<Hello> auto& m) {
  return std::tie(m.tasks, m.node_id, m.host, m.visible_gpus, m.free_port, m.processor);
}
auto fields(Is<WaitsForGpu> auto& m) { return std::tie(m.index); }
auto fields(Is<Locked> auto& m) { return std::tie(m.held); }
auto fields(Is<Pid> auto& m) { return std::tie(m.pid); }
auto fields(Is<Output> auto& m) { return std::tie(m.bytes); }
auto fields(Is<Happened> auto& m) { return std::tie(m.event, m.next, m.took, m.way); }
auto fields(Is<FilePart> auto& m) { return std::tie(m.name, m.bytes, m.last); }
auto fields(Is<NodeError> auto& m) { return std::tie(m.text); }

Happened pack(Event event) {
  Happened happened{std::move(event)};
  if (const auto* finished = std::get_if<event::Finished>(&happened.event)) {
    happened.next = finished->next;
    if (finished->took) happened.took = finished->took->count();
  } else if (const auto* exit = std::get_if<event::Exited>(&happened.event)) {
    happened.way = exit->way;
  }
  return happened;
}

Event unpack(Happened happened) {
  if (auto* finished = std::get_if<event::Finished>(&happened.event)) {
    finished->next = std::move(happened.next);
    if (happened.took) finished->took = Seconds(*happened.took);
  } else if (auto* exit = std::get_if<event::Exited>(&happened.event)) {
    exit->way = happened.way;
  }
  return std::move(happened.event);
}

std::string encode(const ToAgent& message) { return protocol::frame_of(message); }
std::string encode(const ToRunner& message) { return protocol::frame_of(message); }

ToAgent decode_to_agent(std::string_view body) {
  return protocol::Reader(body).get_last<ToAgent>();
}

ToRunner decode_to_runner(std::string_view body) {
  return protocol::Reader(body).get_last<ToRunner>();
}

}  // namespace relay
}  // namespace muster
