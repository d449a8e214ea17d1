#include "tests/campaign/routes/tally.hpp"

#include <array>
#include <iomanip>

namespace muster::campaign {
namespace {

// In the order of RouteFlaw.
constexpr std::array route_flaw_names = {"false green", "missed damage", "lost test", "false red",
                                         "no verdict"};

}  // namespace

const char* name_of(RouteFlaw flaw) { return route_flaw_names.at(static_cast<int>(flaw)); }

void Tally::add(const RouteTrial& trial) {
  for (Row* row : {&by_route_[trial.result.route], &by_damage_[trial.result.damage.name], &all_}) {
    ++row->trials;
    row->direct_red += trial.direct_green ? 0 : 1;
    row->green += trial.result.green ? 1 : 0;
    row->flawed += trial.flaw ? 1 : 0;
  }
  if (trial.flaw) ++by_flaw_[*trial.flaw];
}

void Tally::print(std::ostream& out) const {
  const auto print_row = [&](const std::string& name, const Row& row) {
    out << std::setw(7) << row.trials << std::setw(12) << row.direct_red << std::setw(13)
        << row.green << std::setw(8) << row.flawed << "  " << name << '\n';
  };
  out << " trials  direct red  route green  flawed\nby route\n";
  for (const auto& [name, row] : by_route_) print_row(name, row);
  out << "by damage\n";
  for (const auto& [name, row] : by_damage_) print_row(name, row);
  out << "in all\n";
  print_row("trials", all_);
  for (std::size_t flaw = 0; flaw < route_flaw_names.size(); ++flaw) {
    const auto found = by_flaw_.find(static_cast<RouteFlaw>(flaw));
    out << std::setw(7) << (found == by_flaw_.end() ? 0 : found->second) << "  "
        << route_flaw_names[flaw] << '\n';
  }
}

}  // namespace muster::campaign
