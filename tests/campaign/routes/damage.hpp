#pragma once

// Things that happen to evidence between a run and its verdict.

#include <filesystem>
#include <string>
#include <vector>

#include "tests/campaign/random.hpp"

namespace muster::campaign {

using Paths = std::vector<std::filesystem::path>;

struct Damage {
  std::string name = "none";
  bool must_be_red = false;  ///< else all evidence is still there once, and the verdict must stay
  std::filesystem::path target;
};

struct RunFolders {
  Paths folders;
  bool may_lose_a_folder = false;  ///< whether a whole folder may go without a trace
};

/// Does one kind of damage on the disk.
Damage damage_runs(const RunFolders& runs, Random& random);

struct RankFiles {
  Paths files;                        ///< as `muster merge` is to be given them
  bool may_copy_over_a_file = false;  ///< whether a copy may take another rank's name
};

/// Does one kind of damage on the disk, to the list of files, or to both.
Damage damage_rank_files(RankFiles& ranks, Random& random);

/// What is in the folder, in the order of the names.
Paths children_of(const std::filesystem::path& folder);

bool shows_failure(const std::string& junit);

/// Mostly one for which `is_preferred` holds, if there is any.
template <class Item, class Predicate>
Item pick_preferring(const std::vector<Item>& items, Predicate is_preferred, Random& random) {
  std::vector<Item> preferred;
  for (const Item& item : items) {
    if (is_preferred(item)) preferred.push_back(item);
  }
  return random.pick(preferred.empty() || random.one_in(8) ? items : preferred);
}

/// Any but `target`, or an empty path if there is no other.
std::filesystem::path pick_other(Paths paths, const std::filesystem::path& target, Random& random);

}  // namespace muster::campaign
