// Damage to the JUnit files that `muster merge` reads.

#include <algorithm>
#include <array>

#include "tests/campaign/routes/damage.hpp"
#include "tests/campaign/routes/workspace.hpp"

namespace muster::campaign {
namespace {

namespace fs = std::filesystem;

struct Element {
  std::size_t start = 0;
  std::string text;
};

/// Both writers escape angle brackets in attributes, and nest no element in one of its own name.
std::vector<Element> elements_in(const std::string& xml, const std::string& name) {
  const std::string opening = "<" + name + " ";
  const std::string closing = "</" + name + ">";
  std::vector<Element> elements;
  for (std::size_t start = 0; (start = xml.find(opening, start)) != std::string::npos;) {
    std::size_t end = xml.find('>', start) + 1;
    if (xml.at(end - 2) != '/') end = xml.find(closing, end) + closing.size();
    elements.push_back({start, xml.substr(start, end - start)});
    start = end;
  }
  return elements;
}

/// Each kind of damage returns false, and does nothing, where it does not apply.
class FileDamager {
 public:
  FileDamager(RankFiles& ranks, Random& random)
      : random_(random),
        ranks_(ranks),
        target_(pick_preferring(
            ranks.files,
            [](const fs::path& file) { return shows_failure(testing_support::contents(file)); },
            random)),
        other_(pick_other(ranks.files, target_, random)),
        xml_(testing_support::contents(target_)) {}

  const fs::path& target() const { return target_; }

  bool remove_file() { return fs::remove(target_); }

  bool leave_out() { return std::erase(ranks_.files, target_) > 0; }

  bool truncate() {
    if (xml_.empty()) return false;
    xml_.resize(random_.one_in(4) ? 0 : random_.below(xml_.rfind('>')));
    return save();
  }

  bool give_twice() {
    ranks_.files.push_back(target_);
    return true;
  }

  bool add_copy() {
    ranks_.files.push_back(copy_of(target_));
    return true;
  }

  bool give_other_instead() { return !other_.empty() && replace_by(other_); }

  bool give_copy_instead() { return !other_.empty() && replace_by(copy_of(other_)); }

  bool link_to_other() {
    if (other_.empty()) return false;
    fs::remove(target_);
    if (random_.one_in(2)) {
      fs::create_symlink(other_, target_);
    } else {
      fs::create_hard_link(other_, target_);
    }
    return true;
  }

  bool overwrite() {
    return ranks_.may_copy_over_a_file && !other_.empty() &&
           fs::copy_file(other_, target_, fs::copy_options::overwrite_existing);
  }

  bool nest() {
    const fs::path nested = target_.parent_path() / "node7" / target_.filename();
    fs::create_directory(nested.parent_path());
    fs::rename(target_, nested);
    return replace_by(nested);
  }

  bool remove_case() {
    const Element chosen = pick_case();
    xml_.erase(chosen.start, chosen.text.size());
    return !chosen.text.empty() && save();
  }

  bool double_case() {
    const Element chosen = pick_case();
    xml_.insert(chosen.start, chosen.text);
    return !chosen.text.empty() && save();
  }

  /// The counts of the suites still tell of them.
  bool remove_failures() {
    if (!shows_failure(xml_)) return false;
    for (const char* name : {"failure", "error"}) {
      for (auto found = elements_in(xml_, name); !found.empty(); found.pop_back())
        xml_.erase(found.back().start, found.back().text.size());
    }
    return save();
  }

 private:
  static fs::path copy_of(const fs::path& file) {
    fs::path copy = file.parent_path() / (file.stem().string() + "-again.xml");
    fs::copy_file(file, copy);
    return copy;
  }

  bool replace_by(const fs::path& file) {
    std::replace(ranks_.files.begin(), ranks_.files.end(), target_, file);
    return true;
  }

  Element pick_case() {
    const std::vector<Element> cases = elements_in(xml_, "testcase");
    if (cases.empty()) return {};
    return pick_preferring(
        cases, [](const Element& one) { return shows_failure(one.text); }, random_);
  }

  bool save() const {
    write_text(target_, xml_);
    return true;
  }

  Random& random_;
  RankFiles& ranks_;
  fs::path target_;
  fs::path other_;
  std::string xml_;  ///< the target's
};

struct FileDamageKind {
  const char* name;
  bool (FileDamager::*apply)();
  bool must_be_red = true;
};

constexpr auto file_damage_kinds = std::to_array<FileDamageKind>({
    {"file removed, and still named", &FileDamager::remove_file},
    {"file left out", &FileDamager::leave_out},
    {"file truncated", &FileDamager::truncate},
    {"file given twice", &FileDamager::give_twice},
    {"file given with a copy", &FileDamager::add_copy},
    {"file left out, and another given twice", &FileDamager::give_other_instead},
    {"file left out, and another given with a copy", &FileDamager::give_copy_instead},
    {"file replaced by a link to another", &FileDamager::link_to_other},
    {"file overwritten by another", &FileDamager::overwrite},
    {"file nested", &FileDamager::nest, false},
    {"file's case removed", &FileDamager::remove_case},
    {"file's case doubled", &FileDamager::double_case},
    {"file's failures removed", &FileDamager::remove_failures},
});

}  // namespace

Damage damage_rank_files(RankFiles& ranks, Random& random) {
  if (ranks.files.empty()) return {};
  FileDamager damager(ranks, random);
  for (;;) {
    const FileDamageKind kind = random.pick(file_damage_kinds);
    if ((damager.*kind.apply)()) return {kind.name, kind.must_be_red, damager.target()};
  }
}

}  // namespace muster::campaign
