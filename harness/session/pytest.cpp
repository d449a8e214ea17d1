#include "harness/session/pytest.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/memory_file.hpp"

namespace muster {
namespace {

using Answers = std::vector<Cluster::Answer>;

std::string plugin_script() {
  namespace fs = std::filesystem;
  const fs::path installed = own_path().parent_path() / MUSTER_PYTHON_FOLDER;
  for (const fs::path& folder : {installed, fs::path(MUSTER_PYTHON_SOURCE)}) {
    if (std::error_code ignored; fs::exists(folder / "run_pytest.py", ignored))
      return fs::canonical(folder / "run_pytest.py");
  }
  throw UsageError("cannot find muster's pytest plugin in " +
                   installed.lexically_normal().string());
}

/// As Cluster::run_on_ranks, with ranks that the runner starts.
Answers run_here(const Cluster::RemoteCommand& remote) {
  const int size = remote.world.world_size;
  allow_descriptors_for(size, 0);
  Answers answers(size);
  EventLoop loop;
  const std::vector<MemoryFile> files(size);
  std::deque<OutputPipe> outputs;
  std::deque<Child> ranks;
  for (int rank = 0; rank < size; ++rank) {
    const Descriptor pipe = outputs
                                .emplace_back(loop,
                                              [&answers, rank](std::string_view bytes) {
                                                answers[rank].how.add_output(bytes);
                                              })
                                .take_write_end();
    Launch launch{{},
                  rank_environment(inherited_environment(), remote.world, rank, remote.variables),
                  pipe.get()};
    for (const std::string& word : remote.command)
      launch.command.push_back(word == "--list={junit}"
                                   ? "--list=" + files[rank].path()
                                   : fill_placeholders(word, remote.world, rank));
    ranks.emplace_back(launch);
  }
  // A rank's keeper holds its pipe, so that closes when it ends.
  const auto is_over = [&] {
    bool all = true;
    for (int rank = 0; rank < size; ++rank) {
      Captured& how = answers[rank].how;
      if (!how.exit && !outputs[rank].is_open())
        how.exit = ranks[rank].wait_for(std::chrono::minutes(1));
      if (how.exit && size_of_file(files[rank].fd()) == 0) return true;
      all = all && how.exit;
    }
    return all;
  };
  loop.run_until(is_over, remote.limit);
  for (int rank = 0; rank < size; ++rank) answers[rank].file = files[rank].content();
  return answers;
}

/// Nothing if the rank wrote no whole list.
std::optional<Listing> listing_in(const std::string& file) {
  try {
    protocol::FrameReader frames;
    frames.feed(file);
    const auto body = frames.next();
    return body ? std::optional(protocol::decode_listing(*body)) : std::nullopt;
  } catch (const protocol::ProtocolError& error) {
    throw UsageError(std::string("cannot read the list from muster's pytest plugin: ") +
                     error.what());
  }
}

/// From a rank that ended without a list, or else from one that was still collecting.
Gap fault_among(const Answers& answers, const std::string& name, Seconds limit) {
  auto failed = std::find_if(answers.begin(), answers.end(),
                             [](const auto& one) { return one.file.empty() && one.how.exit; });
  if (failed == answers.end())
    failed = std::find_if(answers.begin(), answers.end(),
                          [](const auto& one) { return !listing_in(one.file); });
  const Captured& how = failed->how;
  if (how.exit && how.exit->code == exit_usage) throw UsageError(std::string(trim(how.output)));
  return {listing_entry,
          "cannot collect the tests: rank " + std::to_string(failed - answers.begin()) + " " +
              how.describe(limit),
          name};
}

}  // namespace

Options pytest_options(Options options) {
  options.arguments.insert(options.arguments.begin(), options.operands.begin(),
                           options.operands.end());
  options.operands = {options.python};
  options.kind = ProgramKind::pytest;
  options.googletest.for_ranks.clear();
  // Or each rank, and each shard, would make its parameters from a set in an order of its own.
  if (!variable("PYTHONHASHSEED")) options.settings.variables.try_emplace("PYTHONHASHSEED", "0");
  if (options.in_process) options.mistake = "--in-process is for linked binaries. Give --ranks 1";
  return options;
}

Binary list_pytest(const Options& options, const std::string& name, Cluster::RemoteCommand remote,
                   const Placement& placement, Cluster* cluster) {
  Binary binary{options.python, name, {.kind = ProgramKind::pytest}, {}, {plugin_script()}};
  if (cluster == nullptr && !find_program(options.python))
    throw UsageError("cannot find the program " + options.python + ". Name a Python with --python");
  remote.command = {binary.path, binary.own_words.front(), "--list={junit}", "--"};
  remote.command.insert(remote.command.end(), options.arguments.begin(), options.arguments.end());
  const Answers answers =
      cluster != nullptr ? cluster->run_on_ranks(remote, placement) : run_here(remote);

  std::set<std::string> known;  // from earlier ranks, so that one rank's namesakes still show
  for (const Cluster::Answer& answer : answers) {
    std::optional<Listing> own = listing_in(answer.file);
    if (!own)
      return {binary.path,
              name,
              {.kind = ProgramKind::pytest},
              fault_among(answers, name, remote.limit)};
    own->kind = ProgramKind::pytest;
    std::erase_if(own->tests, [&](const ListedTest& test) { return known.contains(test.name()); });
    for (const ListedTest& test : own->tests) known.insert(test.name());
    if (&answer == answers.data()) {
      binary.listing = std::move(*own);
    } else {
      binary.listing.tests.insert(binary.listing.tests.end(), own->tests.begin(), own->tests.end());
    }
  }
  return binary;
}

}  // namespace muster
