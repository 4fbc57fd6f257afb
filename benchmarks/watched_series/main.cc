// Prints seeded series, one as JSON on each line, with the changes that the watcher finds in them.
// benchmarks/change_points.py gives the same series to ruptures.
#include <iostream>

#include "tests/analysis/simulated_branch.h"

namespace bench {
namespace {

void PrintSeries() {
  SimulatedWatcher watcher;
  for (const auto& [kind, commits, ratio] :
       {std::tuple{"none", 0, 1.0}, {"step", 1, 1.1}, {"drift", 10, 1.02}}) {
    for (int i = 0; i < 200; ++i) {
      const int first = 20 + i * 37 % 400;
      const std::vector<double> levels = Levels(first, commits, ratio);
      const Watched watched = watcher.Watch(i, levels);
      nlohmann::json line = {{"kind", kind}, {"first", first}, {"found", nlohmann::json::array()}};
      for (size_t link = 0; link < watched.links.size(); ++link) {
        line["ratios"].push_back(watched.links[link].ratio());
        line["times"].push_back(watched.links[link].candidate() * levels[link]);
      }
      for (const auto& change : watched.changes)
        line["found"].push_back(
            {std::stoi(change.from_commit()) + 1, std::stoi(change.to_commit())});
      std::cout << line << '\n';
    }
  }
}

}  // namespace
}  // namespace bench

int main() try { bench::PrintSeries(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
