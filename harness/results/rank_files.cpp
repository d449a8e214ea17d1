#include "harness/results/rank_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <map>
#include <set>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"

namespace muster {
namespace {

/// A number in a name, with the text since the number before it.
struct Number {
  std::string before;
  int value = 0;
};

std::vector<Number> numbers_in(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  std::vector<Number> numbers;
  for (std::size_t start = 0; (start = name.find_first_of(digits)) != std::string_view::npos;) {
    const std::size_t end = std::min(name.find_first_not_of(digits, start), name.size());
    numbers.push_back(
        {std::string(name.substr(0, start)), parse_number<int>(name.substr(start, end - start))
                                                 .value_or(std::numeric_limits<int>::max())});
    name.remove_prefix(end);
  }
  return numbers;
}

bool follows_the_word_rank(const Number& number) {
  std::string word = number.before.substr(0, number.before.find_last_not_of("-_.= ") + 1);
  for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return word.ends_with("rank") && !word.ends_with("local_rank") && !word.ends_with("localrank");
}

/// Without the folders that all of them are in, whose names say nothing of any one.
std::vector<std::vector<Number>> numbers_of(const std::vector<std::string>& files) {
  const auto [first, last] = std::minmax_element(files.begin(), files.end());
  const auto differs =
      std::mismatch(first->begin(), first->end(), last->begin(), last->end()).first;
  const std::size_t shared = std::string(first->begin(), differs).rfind('/') + 1;
  std::vector<std::vector<Number>> numbers;
  numbers.reserve(files.size());
  for (const std::string& file : files)
    numbers.push_back(numbers_in(std::string_view(file).substr(shared)));
  return numbers;
}

std::vector<int> after_the_word_rank(const std::vector<std::vector<Number>>& names) {
  std::vector<int> ranks;
  for (const std::vector<Number>& name : names) {
    const auto found = std::find_if(name.rbegin(), name.rend(), follows_the_word_rank);
    if (found == name.rend()) return {};
    ranks.push_back(found->value);
  }
  return ranks;
}

/// The one place at which every name has a number of its own, some of them below `rank_count`.
/// Larger ones are process ids or dates.
std::vector<int> in_which_they_differ(const std::vector<std::vector<Number>>& names,
                                      int rank_count) {
  const auto is_alike = [&](const auto& name) { return name.size() == names.front().size(); };
  if (names.size() < 2 || !std::all_of(names.begin(), names.end(), is_alike)) return {};
  std::vector<int> ranks;
  for (std::size_t place = 0; place < names.front().size(); ++place) {
    std::vector<int> values;
    values.reserve(names.size());
    for (const std::vector<Number>& name : names) values.push_back(name[place].value);
    const std::set<int> distinct(values.begin(), values.end());
    if (distinct.size() < values.size() || *distinct.begin() >= rank_count) continue;
    if (!ranks.empty() && ranks != values) return {};
    ranks = values;
  }
  // As node1.xml to node8.xml.
  const bool from_one = std::ssize(ranks) == rank_count &&
                        *std::min_element(ranks.begin(), ranks.end()) == 1 &&
                        *std::max_element(ranks.begin(), ranks.end()) == rank_count;
  for (int& rank : ranks) rank -= from_one ? 1 : 0;
  return ranks;
}

}  // namespace

void refuse_repeated_file(const std::vector<std::string>& files) {
  std::map<std::pair<dev_t, ino_t>, const std::string*> seen;
  for (const std::string& file : files) {
    struct stat status {};
    if (::stat(file.c_str(), &status) != 0) continue;
    const auto [first, is_new] = seen.try_emplace({status.st_dev, status.st_ino}, &file);
    if (is_new) continue;
    throw UsageError((*first->second == file ? file + " is given twice"
                                             : *first->second + " and " + file + " are one file") +
                     "; give one file per rank");
  }
}

std::vector<int> ranks_in_names(const std::vector<std::string>& files, int rank_count) {
  const auto names = numbers_of(files);
  std::vector<int> ranks = after_the_word_rank(names);
  if (ranks.empty()) ranks = in_which_they_differ(names, rank_count);
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (ranks[i] < rank_count) continue;
    throw UsageError("by its name, " + files[i] + " is of rank " + std::to_string(ranks[i]) +
                     ", but the ranks are 0 to " + std::to_string(rank_count - 1) +
                     ". Is it from another run?");
  }
  return ranks;
}

}  // namespace muster
