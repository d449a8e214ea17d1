#pragma once

#include <string>
#include <vector>

namespace muster {

/// Ranks sorted by what they did, to tell who differs from the rest.
class Vote {
 public:
  struct Bucket {
    std::string position;
    std::vector<int> ranks;
  };

  void add(int rank, const std::string& position);

  /// The largest first.
  std::vector<Bucket> buckets() const;

  /// All but the largest bucket, or everyone where two buckets tie for largest. Ascending.
  std::vector<int> minority() const;

 private:
  std::vector<Bucket> buckets_;
};

/// As "rank 2 waits" or "ranks 0, 1 wait", for a verb that takes an s.
std::string ranks_do(const std::vector<int>& ranks, const std::string& verb);

}  // namespace muster
