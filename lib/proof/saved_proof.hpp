#pragma once

#include <string>
#include <vector>

#include "lib/proof/tree.hpp"

namespace lpcheck {

struct SavedProof {
  std::string requirement;
  /// What it rules out, and in which box, as text.
  std::string violation;
  std::string box;
  proof::Tree tree;
  /// If it was read: the line that names the requirement, and that of each node.
  std::size_t line = 0;
  std::vector<std::size_t> node_lines;
};

struct ProofFile {
  /// Safe to print.
  std::string name;
  std::vector<SavedProof> proofs;
};

}  // namespace lpcheck
