#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace muster {

/// GoogleTest's flags and variables, which keep their meaning for the run as a whole.
struct GoogleTestFlags {
  std::optional<std::string> filter;
  bool also_disabled = false;
  bool list_tests = false;
  int repeat = 1;
  bool shuffle = false;
  int random_seed = 0;
  bool fail_fast = false;
  bool brief = false;
  std::optional<bool> colour;
  std::string output;
  int shard_index = 0;
  int shard_count = 1;
  std::vector<std::string> for_ranks;  ///< the flags that concern each process alone
  std::vector<std::string> words;      ///< all the flags, as they were given

  /// The next five throw UsageError.
  void read_environment();
  void read_shard_variables();
  /// Takes a word that starts with --gtest_ or --gmock_.
  void read(const std::string& word);
  /// Takes them out of a test binary's own arguments, or each rank would divide its tests again.
  void take_shard_flags(std::vector<std::string>& arguments);
  /// Sets the shard, once all is read: a flag may complete or override a variable.
  void choose_shard();

  /// The file that --gtest_output names, unless it names a folder.
  std::optional<std::filesystem::path> junit_file() const;
  /// Where it wants the merged JUnit of this binary.
  std::optional<std::filesystem::path> junit_path(const std::string& binary) const;

 private:
  static constexpr int unset = -1;  // GoogleTest's own value for it
  struct ShardNumber {
    int value = unset;
    std::string source;
  };

  void set(const std::string& name, const std::optional<std::string>& value,
           const std::string& source);
  void read_file(const std::string& path);
  bool in_flag_file_ = false;
  ShardNumber given_index_;
  ShardNumber given_count_;
};

bool is_googletest_flag(const std::string& word);

}  // namespace muster
