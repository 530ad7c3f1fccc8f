#include "frontends/formats/stored/proof_file.hpp"
#include "lib/proof/obligation.hpp"
#include "tests/fuzz/targets.hpp"

namespace lpcheck::fuzz {

/// |x0| + |x1| does exceed 1.9 in the box, so no tree may be accepted.
void proofs(const std::string& bytes) {
  Network network{Graph(2), {{"x0", 0}, {"x1", 1}}};
  const Signal sizes = Signal{&network.graph, Graph::kInputNode}(Operator::kAbs);
  network.names["y"] = network.graph.value_of({sizes.scatter({0, 0}, 1).node});
  const std::vector<std::string> states{"x0", "x1"};
  Box box;
  for (const std::string& state : states) box.intersect(state, {Bound{-1}, Bound{1}});
  const proof::Obligation obligation(network, states, box, comparison("y", Relation::kGreater, Rational(19) / 10));
  for (const SavedProof& saved : parse_proof_file(bytes, "input").proofs) {
    if (obligation.check(saved.tree, Deadline::never()).outcome == proof::CheckResult::Outcome::kAccepted)
      throw std::logic_error("a proof of a false claim was accepted");
  }
}

}  // namespace lpcheck::fuzz
