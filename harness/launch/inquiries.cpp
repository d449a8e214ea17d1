#include "harness/launch/inquiries.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <list>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/capture.hpp"
#include "harness/launch/lent_file.hpp"
#include "harness/launch/plain_listing.hpp"
#include "harness/topology/probe.hpp"

namespace muster {
namespace {

/// A main that knows nothing of muster may read torchrun's variables before it lists.
Listing list_plain_binary(const std::string& path, std::vector<std::string> command,
                          const Environment& variables, Seconds limit) {
  const LentFile xml;
  command.push_back("--gtest_output=xml:" + xml.path());
  const Seating alone{.master_port = free_port()};
  Environment environment = rank_environment(inherited_environment(), alone, 0, variables);
  environment.erase("CUDA_VISIBLE_DEVICES");
  if (const auto visible = variable("CUDA_VISIBLE_DEVICES"))
    environment["CUDA_VISIBLE_DEVICES"] = *visible;
  const Captured captured = capture(std::move(command), std::move(environment), limit);
  if (auto listing = read_plain_listing(xml.content())) return *listing;
  if (!captured.succeeded()) {
    throw UsageError(
        "cannot list " + path + ": it " + captured.describe(limit) +
        "\nIt ran alone, with RANK=0 and WORLD_SIZE=1. --env WORLD_SIZE=N changes that");
  }
  throw UsageError(path +
                   " gave no list of tests for --gtest_list_tests, so it seems to be no GoogleTest "
                   "binary. muster exec runs any program");
}

}  // namespace

std::string as_command(const std::string& path) {
  return path.find('/') == std::string::npos ? "./" + path : path;
}

Listing list_binary(const std::string& path, const std::vector<std::string>& arguments,
                    const Environment& variables, bool filtered, Seconds limit) {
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
  const Captured captured = capture(command, std::move(environment), limit);
  try {
    protocol::FrameReader frames;
    frames.feed(captured.channel);
    // A fault after the listing is one at exit, which the ranks will show and be blamed for.
    if (const auto body = frames.next()) return protocol::decode_listing(*body);
  } catch (const protocol::ProtocolError& error) {
    throw UsageError("cannot list " + path + ": " + error.what());
  }
  if (captured.output.find(protocol::no_listing_text) != std::string::npos)
    throw UsageError("cannot list " + path + ": " + protocol::no_listing_text);
  if (!captured.exit) throw UsageError("cannot list " + path + ": it " + captured.describe(limit));
  if (filtered) command.emplace_back("--gtest_filter=*");
  return list_plain_binary(path, std::move(command), variables, limit);
}

std::optional<Listing> list_in_world(const std::string& path,
                                     const std::vector<std::string>& arguments,
                                     const Environment& variables, bool filtered,
                                     const Seating& seating, Seconds limit) {
  const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  const std::vector<LentFile> lists(seating.world_size);
  std::list<Child> ranks;
  for (int rank = 0; rank < seating.world_size; ++rank) {
    Launch launch{{as_command(path), "--gtest_list_tests"},
                  rank_environment(inherited_environment(), seating, rank, variables),
                  nowhere.get()};
    for (const std::string& argument : arguments)
      launch.command.push_back(fill_placeholders(argument, seating, rank));
    if (filtered) launch.command.emplace_back("--gtest_filter=*");
    launch.command.push_back("--gtest_output=xml:" + lists[rank].path());
    ranks.emplace_back(launch);
  }
  const auto began = std::chrono::steady_clock::now();
  for (bool failed = false; !ranks.empty() && !failed;) {
    ranks.front().wait_for(std::chrono::milliseconds(20));
    ranks.remove_if([&](Child& rank) {
      const auto exit = rank.poll();
      failed = failed || (exit && (exit->code != 0 || exit->signal != 0));
      return exit.has_value();
    });
    failed =
        failed || (limit > Seconds::zero() && std::chrono::steady_clock::now() - began > limit);
  }
  std::vector<Listing> listings;
  for (const LentFile& list : lists) {
    auto listing = read_plain_listing(list.content());
    if (!listing) return std::nullopt;
    listings.push_back(std::move(*listing));
  }
  return united(std::move(listings));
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
