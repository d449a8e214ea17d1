#pragma once

// The fields of each message, in their order on the wire. A change here is a new protocol version,
// and fixtures/python/muster/ must follow it.

#include <concepts>
#include <tuple>
#include <type_traits>

#include "core/protocol/wire.hpp"

namespace muster::protocol {

template <class T, class Message>
concept Is = std::same_as<std::remove_const_t<T>, Message>;

auto fields(Is<Greeting> auto& m) {
  return std::tie(m.token, m.group, m.rank, m.incarnation, m.pid);
}

auto fields(Is<Listing> auto& m) {
  return std::tie(m.tests, m.declarations, m.default_filter, m.versions, m.searched, m.left_out,
                  m.max_failures);
}
auto fields(Is<ListedTest> auto& m) {
  return std::tie(m.suite, m.test, m.typed, m.file, m.line, m.needs, m.is_error);
}
auto fields(Is<Declaration> auto& m) {
  return std::tie(m.target, m.is_filter, m.file, m.line, m.needs);
}
auto fields(Is<Need> auto& m) { return std::tie(m.name, m.value); }

auto fields(Is<Note> auto& m) { return std::tie(m.file, m.line, m.text); }
auto fields(Is<StepId> auto& m) { return std::tie(m.kind, m.subject); }
auto fields(Is<Properties::value_type> auto& m) { return std::tie(m.first, m.second); }
auto fields(Is<NcclCall> auto& m) {
  return std::tie(m.operation, m.count, m.type, m.reduction, m.root);
}

auto fields(Is<Pairing> auto& m) { return std::tie(m.other, m.speedup, m.low, m.high); }
auto fields(Is<MeasurementRecord> auto& m) {
  return std::tie(m.name, m.mode, m.samples, m.median, m.p95, m.spread, m.low, m.high, m.bytes,
                  m.flops, m.bus_factor, m.peak_bytes_per_second, m.peak_flops_per_second,
                  m.peak_memory, m.straggler, m.throttled, m.includes_launch, m.tolerance,
                  m.pairing);
}

auto fields(Is<event::Measured> auto& m) { return std::tie(m.record); }
auto fields(Is<event::SuiteOrder> auto& m) { return std::tie(m.suite, m.tests); }
auto fields(Is<event::Registered> auto& m) { return std::tie(m.all, m.order); }
auto fields(Is<event::Failed> auto& m) { return std::tie(m.note, m.fatal); }
auto fields(Is<event::Skipped> auto& m) { return std::tie(m.note); }
auto fields(Is<event::Remarked> auto& m) { return std::tie(m.note); }
auto fields(Is<event::Collective> auto& m) { return std::tie(m.call, m.root, m.bytes, m.withheld); }
auto fields(Is<event::NcclCalls> auto& m) {
  return std::tie(m.comm, m.comm_rank, m.comm_size, m.calls, m.stalled, m.abandoned, m.closed);
}
auto fields(Is<event::Finished> auto& m) { return std::tie(m.step, m.unfit, m.properties); }
auto fields(Is<event::Stacks> auto& m) { return std::tie(m.text, m.waits_for_a_peer); }
auto fields(Is<event::Dying> auto& m) { return std::tie(m.signal, m.stack); }
auto fields(Is<event::Exited> auto& m) { return std::tie(m.code, m.signal); }
auto fields(Is<event::Blocked> auto& m) { return std::tie(m.call, m.comm, m.peer); }
auto fields(Is<event::LeftBody> auto& m) { return std::tie(m.waits, m.failed_as_expected); }
auto fields(Is<event::Streamed> auto& m) { return std::tie(m.line, m.holds); }
auto fields(Is<event::GpuWork> auto& m) {
  return std::tie(m.name, m.count, m.seconds, m.bytes, m.grid, m.block, m.registers);
}
auto fields(Is<event::Traced> auto& m) { return std::tie(m.work, m.obstacle); }
auto fields(Is<event::Timed> auto& m) { return std::tie(m.name, m.batch, m.seconds, m.traced); }
auto fields(Is<event::AwaitsTurn> auto& m) {
  return std::tie(m.is_first, m.sample_time, m.timed, m.maps);
}
auto fields(Is<shake::Operation> auto& m) {
  return std::tie(m.name, m.place, m.stream, m.is_chosen, m.start, m.end);
}
auto fields(Is<event::Shaken> auto& m) {
  auto& r = m.report;
  return std::tie(r.streams, r.captured, r.graph_launches, r.allocations, r.items, r.applied,
                  r.unfenced, r.shared_sizes, r.has_peer_access, r.has_device_graph,
                  r.has_small_grid, r.is_spoiled, r.obstacle, r.operations);
}

auto fields(Is<order::TearDown> auto& m) { return std::tie(m.any_failed_as_expected); }
auto fields(Is<order::Welcome> auto& m) { return std::tie(m.filter, m.gpu, m.rounds, m.tests); }
auto fields(Is<order::Proceed> auto& m) {
  return std::tie(m.step, m.action, m.gpu, m.nccl, m.seed, m.shake);
}
auto fields(Is<order::Deliver> auto& m) { return std::tie(m.parts); }
auto fields(Is<order::Cancel> auto& m) { return std::tie(m.why); }
auto fields(Is<order::Turn> auto& m) { return std::tie(m.kind, m.samples, m.batches); }

template <class Message>
std::enable_if_t<std::is_empty_v<Message>, std::tuple<>> fields(Message& /*message*/) {
  return {};
}

constexpr StepKind last_of(StepKind /*any*/) { return StepKind::exit; }
constexpr NcclOperation last_of(NcclOperation /*any*/) { return NcclOperation::mpi_iexscan; }
constexpr order::Action last_of(order::Action /*any*/) { return order::Action::stop; }
constexpr order::Turn::Kind last_of(order::Turn::Kind /*any*/) { return order::Turn::Kind::leave; }

}  // namespace muster::protocol
