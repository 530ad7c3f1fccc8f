#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/proof/saved_proof.hpp"

/// The proofs of requirements, as JSON Lines. docs/proofs.md describes the format.
namespace lpcheck {

/// A file is the header, and then the lines of each proof.
std::string proof_file_header();
std::string proof_lines(const SavedProof& saved);

ProofFile parse_proof_file(std::string_view text, const std::string& name);
ProofFile load_proof_file(const std::string& path);

}  // namespace lpcheck
