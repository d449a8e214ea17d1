#include "harness/session/googletest_flags.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <map>
#include <string_view>

#include "core/model/error.hpp"
#include "core/model/report.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/encoding.hpp"

namespace muster {
namespace {

constexpr std::array<std::string_view, 15> rank_flags = {
    "gtest_break_on_failure",
    "gtest_catch_exceptions",
    "gtest_death_test_style",
    "gtest_death_test_use_fork",
    "gtest_fail_if_no_test_linked",
    "gtest_fail_if_no_test_selected",
    "gtest_print_time",
    "gtest_print_utf8",
    "gtest_recreate_environments_when_repeating",
    "gtest_show_internal_stack_frames",
    "gtest_stack_trace_depth",
    "gtest_throw_on_failure",
    "gmock_catch_leaked_mocks",
    "gmock_default_mock_behavior",
    "gmock_verbose"};

int whole_number(const std::string& text, const std::string& source) {
  const auto number = parse_number<int>(text);
  if (!number) throw UsageError(source + " takes a whole number, not '" + text + "'");
  return *number;
}

}  // namespace

bool is_googletest_flag(const std::string& word) {
  return word.starts_with("--gtest_") || word.starts_with("--gmock_");
}

void GoogleTestFlags::set(const std::string& name, const std::optional<std::string>& value,
                          const std::string& source) {
  const std::map<std::string_view, bool*> switches = {
      {"gtest_also_run_disabled_tests", &also_disabled},
      {"gtest_list_tests", &list_tests},
      {"gtest_shuffle", &shuffle},
      {"gtest_fail_fast", &fail_fast},
      {"gtest_brief", &brief}};
  const auto text = [&]() -> const std::string& {
    if (!value)
      throw UsageError(source + " takes its value after an equals sign, as " + source + "=VALUE");
    return *value;
  };
  if (switches.contains(name)) {
    *switches.at(name) = !value || value->find_first_of("0fF") != 0;
  } else if (name == "gtest_filter") {
    filter = text();
  } else if (name == "gtest_repeat") {
    repeat = whole_number(text(), source);
  } else if (name == "gtest_random_seed") {
    random_seed = whole_number(text(), source);
  } else if (name == "gtest_shard_index") {
    given_index_ = {whole_number(text(), source), source};
  } else if (name == "gtest_total_shards") {
    given_count_ = {whole_number(text(), source), source};
  } else if (name == "gtest_color") {
    colour = text() == "auto" ? std::nullopt : std::optional(text().find_first_of("yYtT1") == 0);
  } else if (name == "gtest_output") {
    output = text();
    if (!output.empty() && output != "xml" && !output.starts_with("xml:")) {
      throw UsageError(source + " takes xml or xml:PATH, not '" + output +
                       "'. The output folder has result.json");
    }
  } else if (name == "gtest_flagfile") {
    read_file(text());
  } else if (std::find(rank_flags.begin(), rank_flags.end(), name) != rank_flags.end()) {
    for_ranks.push_back("--" + name + (value ? "=" + *value : ""));
  } else {
    throw UsageError(
        source +
        " is not a GoogleTest flag that muster knows. Flags after -- reach every rank unread");
  }
}

void GoogleTestFlags::read(const std::string& word) {
  if (!in_flag_file_) words.push_back(word);
  const std::size_t equals = word.find('=');
  const std::string flag = word.substr(0, equals);
  set(flag.substr(2),
      equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)), flag);
}

void GoogleTestFlags::read_file(const std::string& path) {
  if (in_flag_file_) throw UsageError("the flag file " + path + " is named in another flag file");
  constexpr std::size_t largest = 64 << 20;
  std::string text;
  try {
    text = muster::read_file(path, largest);
    if (text.size() > largest) throw UsageError("it is larger than 64 MiB");
    text = to_utf8(std::move(text));
  } catch (const std::runtime_error& error) {
    throw UsageError("cannot read the flag file " + path + ": " + error.what());
  }
  std::replace(text.begin(), text.end(), '\r', '\n');
  in_flag_file_ = true;
  for (const std::string& line : split(text, '\n')) {
    const std::string word(trim(line));
    if (word.empty()) continue;
    if (!is_googletest_flag(word))
      throw UsageError(path + " holds a line that is no GoogleTest flag: " += word);
    read(word);
  }
  in_flag_file_ = false;
}

void GoogleTestFlags::read_shard_variables() {
  if (const auto value = variable("GTEST_TOTAL_SHARDS"))
    set("gtest_total_shards", value, "GTEST_TOTAL_SHARDS");
  if (const auto value = variable("GTEST_SHARD_INDEX"))
    set("gtest_shard_index", value, "GTEST_SHARD_INDEX");
}

void GoogleTestFlags::take_shard_flags(std::vector<std::string>& arguments) {
  const auto is_shard_flag = [](const std::string& word) {
    return word.starts_with("--gtest_shard_index=") || word.starts_with("--gtest_total_shards=");
  };
  for (const std::string& word : arguments) {
    if (is_shard_flag(word)) read(word);
  }
  std::erase_if(arguments, is_shard_flag);
}

void GoogleTestFlags::choose_shard() {
  const auto& [count, count_source] = given_count_;
  const auto& [index, index_source] = given_index_;
  if (count == unset && index == unset) return;
  if (count == unset)
    throw UsageError(index_source + " needs --gtest_total_shards or GTEST_TOTAL_SHARDS");
  if (index == unset)
    throw UsageError(count_source + " needs --gtest_shard_index or GTEST_SHARD_INDEX");
  if (count > most_shards)
    throw UsageError(count_source + " is above the limit of " + std::to_string(most_shards));
  if (index < 0 || index >= count) {
    throw UsageError(index_source + "=" + std::to_string(index) + " is not one of " + count_source +
                     "=" + std::to_string(count) + " shards");
  }
  shard_count = count;
  shard_index = index;
}

void GoogleTestFlags::read_environment() {
  // Bazel's variables. GoogleTest's own take precedence.
  if (auto only = variable("TESTBRIDGE_TEST_ONLY")) filter = std::move(only);
  fail_fast |= variable("TESTBRIDGE_TEST_RUNNER_FAIL_FAST") == "1";
  if (const auto path = variable("XML_OUTPUT_FILE")) output = "xml:" + *path;
  for (const std::string name : {"gtest_filter", "gtest_also_run_disabled_tests", "gtest_repeat",
                                 "gtest_shuffle", "gtest_random_seed", "gtest_fail_fast",
                                 "gtest_brief", "gtest_color", "gtest_output", "gtest_flagfile"}) {
    std::string upper = name;
    for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    if (const auto value = variable(upper.c_str()); value && !value->empty())
      set(name, value, upper);
  }
  read_shard_variables();
}

std::optional<std::filesystem::path> GoogleTestFlags::junit_file() const {
  if (output.empty() || output.ends_with('/')) return std::nullopt;
  return output.size() <= 4 ? "test_detail.xml" : output.substr(4);
}

std::optional<std::filesystem::path> GoogleTestFlags::junit_path(const std::string& binary) const {
  if (!output.ends_with('/')) return junit_file();
  const std::filesystem::path given = output.substr(4);
  const std::string stem = std::filesystem::path(binary).filename();
  std::filesystem::path file = given / (stem + ".xml");
  // Like GoogleTest, number the files. Making one claims its name against runs side by side.
  std::error_code ignored;
  std::filesystem::create_directories(given, ignored);
  for (int number = 1;
       !Descriptor(::open(file.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0666)) && errno == EEXIST;
       ++number) {
    file = given / (stem + "_" + std::to_string(number) + ".xml");
  }
  return file;
}

}  // namespace muster
