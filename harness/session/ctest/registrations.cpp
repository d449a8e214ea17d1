#include "harness/session/ctest/registrations.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <iterator>
#include <map>
#include <utility>

#include "core/os/descriptor.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;
using Registrations = std::vector<Registration>;

bool is_there(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

std::vector<fs::path> children_of(const fs::path& folder) {
  std::vector<fs::path> children;
  std::error_code ignored;
  for (const auto& child : fs::directory_iterator(folder, ignored)) {
    if (child.is_directory(ignored) && !child.is_symlink(ignored)) children.push_back(child);
  }
  return children;
}

/// What follows `opening` on each line that begins with it, up to `closing`.
std::vector<std::string> values_in(const fs::path& file, const std::string& opening,
                                   const std::string& closing) {
  std::vector<std::string> found;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(opening) && line.ends_with(closing))
      found.push_back(line.substr(opening.size(), line.size() - opening.size() - closing.size()));
  }
  return found;
}

std::string value_in(const fs::path& file, const std::string& opening, const std::string& closing) {
  const std::vector<std::string> all = values_in(file, opening, closing);
  return all.empty() ? "" : all.front();
}

std::string setting_in(const fs::path& script, const std::string& name) {
  return value_in(script, "set(_muster_" + name + " [======[", "]======])");
}

bool is_of(const fs::path& script, const fs::path& stem) {
  return script.filename().string().starts_with(stem.stem().string() + "-");
}

/// Takes the script's bracket arguments, which are all that the call has put in it.
void read_words(Registration& one) {
  const std::string opening = "[======[";
  constexpr std::size_t longest_script = 16 << 20;
  std::string text = read_file(one.script, longest_script);
  text.erase(0, text.find("set(_muster_binary "));  // each build may have a runner of its own
  boost::replace_all(text, one.made_in, "<build>");
  boost::replace_all(text, one.made_from, "<source>");
  std::string previous;
  for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    const std::string word = text.substr(at, text.find("]======]", at) - at);
    // That file is numbered by the call's place among the others.
    if (!word.starts_with("--discovery=")) one.words.push_back(word);
    if (previous == "LABELS") {
      for (const std::string& label : split(word, ';')) one.labels.insert(label);
    }
    previous = word;
  }
}

/// By ctest's property, with the values that it takes for true.
bool is_turned_off(const Registration& one) {
  const auto says_so = [](const std::string& name, const std::string& value) {
    const auto is_value = [&](const char* truth) { return boost::iequals(value, truth); };
    return name == "DISABLED" &&
           std::ranges::any_of(std::array{"1", "ON", "YES", "TRUE", "Y"}, is_value);
  };
  return std::ranges::adjacent_find(one.words, says_so) != one.words.end();
}

/// ctest includes a file that includes the script of one configuration. Takes one that is built.
void add_registration(const fs::path& included, Registration one, Registrations& all) {
  std::error_code ignored;
  for (const auto& script : fs::directory_iterator(included.parent_path(), ignored)) {
    if (!is_of(script, included)) continue;
    const fs::path program = setting_in(script, "binary");
    if (program.empty()) continue;
    one.script = script;
    one.name = program.filename();
    if (is_there(one.found_in / program.lexically_relative(one.made_in))) break;
  }
  if (one.script.empty()) return;
  read_words(one);
  if (!is_turned_off(one)) all.push_back(std::move(one));
}

/// Follows ctest's own files, since those of a deleted target stay in the build folder.
void add_registrations(const fs::path& folder, const Registration& build, Registrations& all) {
  const fs::path tests = folder / "CTestTestfile.cmake";
  if (!is_there(tests)) {  // testing may be enabled further down
    for (const fs::path& child : children_of(folder)) {
      if (!is_there(child / "CMakeCache.txt")) add_registrations(child, build, all);
    }
  }
  Registration here = build;
  for (const std::string& labels :
       values_in(tests, "set_directory_properties(PROPERTIES LABELS \"", "\")")) {
    for (const std::string& label : split(labels, ';')) here.labels.insert(label);
  }
  for (const fs::path included : values_in(tests, "include(\"", "\")"))
    add_registration(folder / included.filename(), here, all);
  for (const std::string& child : values_in(tests, "subdirs(\"", "\")"))
    add_registrations(folder / child, build, all);
}

Registrations registrations_of(const fs::path& top) {
  const Registration build{
      .made_in = value_in(top / "CMakeCache.txt", "CMAKE_CACHEFILE_DIR:INTERNAL=", ""),
      .made_from = sources_of(top),
      .found_in = top};
  Registrations all;
  if (!build.made_in.empty()) add_registrations(top, build, all);
  return all;
}

std::map<std::string, Registrations> by_name(Registrations all) {
  std::map<std::string, Registrations> named;
  for (Registration& one : all) named[one.name].push_back(std::move(one));
  return named;
}

bool is_asking(const Registration& one, const fs::path& discovery) {
  return one.script.parent_path() == discovery.parent_path() && is_of(one.script, discovery);
}

bool reads_flag_file(const Registration& one) {
  return std::ranges::any_of(
      one.words, [](const std::string& word) { return boost::icontains(word, "gtest_flagfile"); });
}

/// For those of one name. A call that both builds have alike answers for itself, unless a file that
/// may have changed holds its filter.
void add_changed(Registrations ours, const Registrations& theirs, const fs::path& discovery,
                 ChangedRegistrations& changed) {
  std::set<std::string> labels;
  const std::size_t before = changed.gone.size();
  for (const Registration& old : theirs) {
    const auto twin = std::ranges::find_if(ours, [&](const Registration& one) {
      return one.words == old.words && one.labels == old.labels;
    });
    if (twin == ours.end()) labels.insert(old.labels.begin(), old.labels.end());
    if (twin != ours.end() && !reads_flag_file(old)) {
      ours.erase(twin);
    } else {
      changed.gone.push_back(old);
    }
  }
  if (changed.gone.size() == before) return;
  for (Registration& one : ours) {
    if (is_asking(one, discovery)) {
      std::ranges::set_difference(labels, one.labels,
                                  std::inserter(changed.labels, changed.labels.end()));
    }
    changed.heirs.push_back(std::move(one));
  }
}

}  // namespace

fs::path build_around(const fs::path& file) {
  for (fs::path top = fs::absolute(file); top.has_relative_path(); top = top.parent_path()) {
    if (is_there(top / "CMakeCache.txt")) return top;
  }
  return {};
}

std::string sources_of(const fs::path& build) {
  return value_in(build / "CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=", "");
}

ChangedRegistrations changed_registrations(const fs::path& old_folder, const fs::path& discovery,
                                           bool has_no_entries) {
  const fs::path top = build_around(discovery);
  Registrations ours = registrations_of(top);
  std::erase_if(
      ours, [&](const Registration& one) { return has_no_entries && is_asking(one, discovery); });
  std::map<std::string, Registrations> ours_by_name = by_name(std::move(ours));
  ChangedRegistrations changed;
  std::vector<fs::path> folders = {fs::weakly_canonical(old_folder)};
  for (std::size_t at = 0; at < folders.size(); ++at) {
    std::ranges::move(children_of(folders[at]), std::back_inserter(folders));
    if (std::error_code ignored; fs::equivalent(folders[at], top, ignored)) continue;
    for (const auto& [name, theirs] : by_name(registrations_of(folders[at])))
      add_changed(ours_by_name[name], theirs, discovery, changed);
  }
  return changed;
}

}  // namespace muster
