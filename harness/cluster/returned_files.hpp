#pragma once

// How the files that a rank writes to {output} and {junit} reach a runner on another file system.

#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "core/os/descriptor.hpp"
#include "harness/cluster/relay.hpp"

namespace muster {

/// The agent's end: the folder that {output} names on its node. That is the runner's own if the
/// node has it, and otherwise a temporary one.
class NodeOutput {
 public:
  /// `remote`: the runner is on another node. Throws MachineError.
  NodeOutput(const relay::Start& start, int rank, bool remote);
  NodeOutput(const NodeOutput&) = delete;
  NodeOutput& operator=(const NodeOutput&) = delete;
  ~NodeOutput();

  const std::filesystem::path& path() const { return path_; }

  /// The next piece to send to the runner, if any is left. Call it once the rank has ended.
  std::optional<relay::FilePart> next_part();

 private:
  std::filesystem::path path_;
  bool temporary_ = false;
  bool listed_ = false;
  std::deque<std::filesystem::path> files_;
  Descriptor file_;
  std::uint64_t offset_ = 0;
};

/// The runner's end, for one rank. A file appears once it is whole.
class FileReceiver {
 public:
  FileReceiver() = default;
  FileReceiver(const FileReceiver&) = delete;
  FileReceiver& operator=(const FileReceiver&) = delete;
  ~FileReceiver();

  /// Throws ProtocolError for a name that leads out of the folder, and MachineError.
  void take(const std::filesystem::path& folder, const relay::FilePart& part);

 private:
  std::string partial_;
  Descriptor file_;
};

}  // namespace muster
