#pragma once

// The messages between the runner and the agents that a launcher starts, one for each rank. An
// agent opens with a rank's greeting, and the runner with a Welcome. Both ends are the same
// program.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "harness/sources/source.hpp"

namespace muster::relay {

inline constexpr std::uint32_t version = 3;

/// Holds "token:proof". The agent greets with the token, and the runner answers with the proof.
inline constexpr const char* secret_variable = "MUSTER_SECRET";

/// An agent prints this if it cannot connect. The runner sees it in the launcher's output, and
/// starts to listen on the network.
inline constexpr const char* listen_request =
    "muster: an agent on another node looks for the runner\n";

struct Welcome {
  std::string proof;
  std::uint32_t relay_version = version;
};

/// To one agent of a node: lock these GPUs there, and answer with Locked.
struct Lock {
  std::vector<Gpu> gpus;
  std::string held;  ///< the GPUs that the group has locked so far, as in MUSTER_HELD_GPUS
};

struct Start {
  Program program;
  std::vector<std::string> command;
  Properties variables;  ///< on top of those that the launcher gave the agent
  std::string directory;
  std::string output;  ///< the runner's output folder; empty if files go elsewhere
  /// The placeholder for the output folder. A folder with a file of this name is the runner's.
  std::string output_token;
};

struct AskForStacks {};
struct Kill {};

struct Suspend {
  bool is_suspended = false;
};

using ToAgent = std::variant<Welcome, Lock, Start, Order, AskForStacks, Kill, Suspend>;

struct Hello {
  std::int32_t tasks = 0;  ///< that the launcher started
  std::string node_id;
  std::string host;
  std::optional<std::string> visible_gpus;  ///< CUDA_VISIBLE_DEVICES
  std::int32_t free_port = 0;
  std::string processor;
};

struct Heartbeat {};

struct WaitsForGpu {
  std::int32_t index = 0;
};

struct Locked {
  std::string held;
};

struct Pid {
  std::int32_t pid = 0;
};

struct Output {
  std::string bytes;
};

/// An event, and those of its fields that the ranks' protocol does not encode.
struct Happened {
  Event event;
  std::optional<StepId> next;
  std::optional<double> took;
  event::Exited::Way way = event::Exited::Way::own;
};

/// A piece of a file that the rank left in its output folder.
struct FilePart {
  std::string name;  ///< relative to that folder
  std::string bytes;
  bool last = false;
};

/// A MachineError in the agent.
struct NodeError {
  std::string text;
};

using ToRunner =
    std::variant<Hello, Heartbeat, WaitsForGpu, Locked, Pid, Output, Happened, FilePart, NodeError>;

Happened pack(Event event);
Event unpack(Happened happened);

std::string encode(const ToAgent& message);
std::string encode(const ToRunner& message);

/// Each takes the body of a frame, and throws ProtocolError.
ToAgent decode_to_agent(std::string_view body);
ToRunner decode_to_runner(std::string_view body);

}  // namespace muster::relay
