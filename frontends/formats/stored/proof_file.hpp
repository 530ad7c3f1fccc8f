#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/proof/tree.hpp"

/// The proofs of requirements, as JSON Lines. docs/proofs.md describes the format.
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

/// A file is the header, and then the lines of each proof.
std::string proof_file_header();
std::string proof_lines(const SavedProof& saved);

ProofFile parse_proof_file(std::string_view text, const std::string& name);
ProofFile load_proof_file(const std::string& path);

}  // namespace lpcheck
