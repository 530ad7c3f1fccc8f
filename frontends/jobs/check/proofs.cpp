#include "frontends/jobs/check/proofs.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <filesystem>
#include <set>

#include "frontends/io/output_file.hpp"
#include "solver/rules/obligations.hpp"

namespace lpcheck {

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
    const bool ours =
        fnmatch("+([0-9])[0-9][0-9][0-9][0-9][0-9]-@(domain|rule|reduction|overlap|gap|pair|conflict).smt2",
                name.c_str(), FNM_EXTMATCH) == 0;
    if (ours && !written.contains(name)) fs::remove(entry.path());
  }
  return written.size();
}

}  // namespace lpcheck
