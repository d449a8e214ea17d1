#include "harness/launch/inquiries.hpp"

#include <unistd.h>

#include <filesystem>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/capture.hpp"
#include "harness/topology/probe.hpp"

namespace muster {

std::string as_command(const std::string& path) {
  return path.find('/') == std::string::npos ? "./" + path : path;
}

Listing list_binary(const std::string& path, const std::vector<std::string>& arguments,
                    const Environment& variables, Seconds limit) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    throw UsageError(path + " is a folder, not a test binary");
  if (::access(path.c_str(), X_OK) != 0)
    throw UsageError("cannot run " + path + ": " + last_error());

  // The flag keeps a binary that does not know the variable from running its tests.
  std::vector<std::string> command = {as_command(path), "--gtest_list_tests"};
  for (const std::string& argument : arguments)
    command.push_back(fill_placeholders(argument, {}, 0));
  Environment environment = inherited_environment();
  for (const auto& [name, value] : variables) environment[name] = fill_placeholders(value, {}, 0);
  environment[protocol::list_variable] = std::to_string(channel_fd);
  const Captured captured = capture(std::move(command), std::move(environment), limit);
  try {
    protocol::FrameReader frames;
    frames.feed(captured.channel);
    // A fault after the listing is one at exit, which the ranks will show and be blamed for.
    if (const auto body = frames.next()) return protocol::decode_listing(*body);
  } catch (const protocol::ProtocolError& error) {
    throw UsageError("cannot list " + path + ": " + error.what());
  }
  if (!captured.succeeded())
    throw UsageError("cannot list " + path + ": it " + captured.describe(limit));
  throw UsageError(path +
                   " gave no list of tests. Link it with muster::main, or have its main call "
                   "muster::init and return muster::run_all_tests()");
}

Machine probe_machine(Seconds limit) {
  if (variable("CUDA_VISIBLE_DEVICES") == "") return {};
  const Captured captured =
      capture({own_executable(), probe_subcommand}, inherited_environment(), limit);
  if (!captured.succeeded()) throw MachineError("the GPU probe " + captured.describe(limit));
  return machine_from_probe(captured.channel);
}

std::string current_commit() {
  if (!find_program("git")) return {};
  const Captured captured =
      capture({"git", "rev-parse", "--verify", "-q", "HEAD"}, inherited_environment(), Seconds(5));
  return captured.succeeded() ? std::string(trim(captured.output)) : "";
}

}  // namespace muster
