#include "lib/support/sorting.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace lpcheck {

std::vector<std::size_t> ascending_order(std::span<const double> values) {
  struct Placed {
    double value;
    std::size_t position;
  };
  std::vector<Placed> placed(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) placed[i] = {values[i], i};
  // Half of a sort's branches would be mispredicted, so this comparison has none.
  boost::sort::pdqsort_branchless(placed.begin(), placed.end(), [](const Placed& a, const Placed& b) {
    return static_cast<int>(a.value < b.value) +
               static_cast<int>(a.value == b.value) * static_cast<int>(a.position < b.position) !=
           0;
  });
  std::vector<std::size_t> order(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) order[i] = placed[i].position;
  return order;
}

}  // namespace lpcheck
