#include "frontends/workflows/obligation_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "frontends/io/output_file.hpp"
#include "solver/rules/obligations.hpp"

namespace lpcheck {
namespace {

/// Whether write_proofs() could have given a file this name: six digits or more, and a kind.
bool is_proof_file(std::string_view name) {
  constexpr std::array<std::string_view, 7> kEndings{"-domain.smt2", "-rule.smt2", "-reduction.smt2", "-overlap.smt2",
                                                     "-gap.smt2",    "-pair.smt2", "-conflict.smt2"};
  const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
  return digits >= 6 && std::ranges::count(kEndings, name.substr(digits)) > 0;
}

}  // namespace

std::size_t write_proofs(RuleJudge& judge, const std::vector<Partition>& partitions, const Score* score,
                         const std::string& directory) {
  namespace fs = std::filesystem;
  std::vector<RuleSet> larger_conflicts;
  if (score != nullptr) {
    for (const auto& [rules, tally] : score->conflicts) {
      if (rules.size() > 2) larger_conflicts.push_back(rules);
    }
  }
  make_directory(directory);
  std::set<std::string> written;
  for_each_obligation(judge, partitions, larger_conflicts, [&](const Obligation& obligation) {
    const std::string name = fmt::format("{:06}-{}.smt2", written.size() + 1, obligation.kind);
    write_file(fs::path(directory) / name, obligation.script, Durability::kLazy);
    written.insert(name);
  });
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = entry.path().filename();
    if (is_proof_file(name) && !written.contains(name)) fs::remove(entry.path());
  }
  return written.size();
}

}  // namespace lpcheck
