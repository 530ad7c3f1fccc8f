#include "solver/verify/loop_claim.hpp"

#include <set>

namespace lpcheck {

bool LoopClaim::depends_on_policy() const {
  const reach::Plant& plant = loop.plant;
  std::vector<reach::Expr> reached;
  for (const std::string& name : variables(property.formula)) reached.push_back(plant.names.at(name));
  std::set<std::size_t> states;
  for (std::size_t known = SIZE_MAX; known != states.size();) {
    known = states.size();
    for (const std::size_t variable : plant.expressions.variables_of(reached)) {
      if (variable >= plant.first_output()) return true;
      if (variable < plant.states() && states.insert(variable).second) reached.push_back(plant.dynamics[variable]);
    }
  }
  return false;
}

}  // namespace lpcheck
