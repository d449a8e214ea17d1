#include "core/model/checklist.hpp"

#include "core/text/phrases.hpp"

namespace muster {

CaseResult entry_for(const Gap& gap, int world_size) {
  return {.info = {.id = {gap.binary, gap.name, world_size}, .outside_tests = true},
          .outcome = gap.outcome,
          .cause = gap.cause};
}

Checklist::Item& Checklist::item(const std::string& subject) {
  const auto [place, is_new] = items_.try_emplace(subject);
  if (is_new) subjects_.push_back(subject);
  return place->second;
}

void Checklist::expect(const std::string& subject, const std::string& if_missing) {
  item(subject).if_missing = if_missing;
}

void Checklist::found(const std::string& subject, const std::string& origin) {
  item(subject).origins.push_back(origin);
}

std::vector<Gap> Checklist::gaps() const {
  std::vector<Gap> gaps;
  for (const std::string& subject : subjects_) {
    const auto& [if_missing, origins] = items_.at(subject);
    if (origins.size() == 1) continue;
    gaps.push_back({"(" + subject + ")",
                    origins.empty() ? if_missing
                                    : "it is expected once, and is in " + join(origins, " and ")});
  }
  return gaps;
}

}  // namespace muster
