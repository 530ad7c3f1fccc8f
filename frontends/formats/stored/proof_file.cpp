#include "frontends/formats/stored/proof_file.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "frontends/io/decoding.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr int kProofFormat = 1;
constexpr std::size_t kMostProofBytes = std::size_t{1} << 30U;

nlohmann::ordered_json node_json(const proof::TreeNode& node) {
  auto line = nlohmann::ordered_json::object();
  for (const auto& [case_number, multipliers, slopes] : node.closures) {
    auto& closure = line["closes"].emplace_back();
    closure = {{"case", case_number}, {"multipliers", multipliers}};
    if (!slopes.empty()) closure["slopes"] = slopes;
  }
  if (node.split) line["split"] = {node.split->side, node.split->at};
  return line;
}

class ProofReader {
 public:
  explicit ProofReader(const std::string& name) : file_{name} {}

  ProofFile read(std::string_view text) && {
    while (!text.empty()) {
      ++line_;
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(text.size(), line.size() + 1));
      if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
      try {
        read_line(nlohmann::json::parse(line));
      } catch (const nlohmann::json::exception&) {
        complain(has_header_ ? "this is neither a requirement nor a node of its tree" : kNoProofs);
      }
    }
    if (!has_header_) refuse("{}: {}", file_.name, kNoProofs);
    return std::move(file_);
  }

 private:
  static constexpr std::string_view kNoProofs = "this is not a file that lpcheck verify --proofs wrote";

  [[noreturn]] void complain(std::string_view cause) const { refuse("{}:{}: {}", file_.name, line_, cause); }

  [[nodiscard]] std::uint32_t position(const nlohmann::json& number) const {
    if (!number.is_number_unsigned() || number > std::numeric_limits<std::uint32_t>::max())
      complain("a position must be a whole number from 0");
    return number.get<std::uint32_t>();
  }

  [[nodiscard]] std::pair<std::uint32_t, double> numbered_value(const nlohmann::json& pair) const {
    if (pair.size() != 2) complain("expected a position and a number");
    return {position(pair.at(0)), pair.at(1).get<double>()};
  }

  [[nodiscard]] proof::Closure closure(const nlohmann::json& written) const {
    proof::Closure read{position(written.at("case"))};
    for (const nlohmann::json& pair : written.at("multipliers")) read.multipliers.push_back(numbered_value(pair));
    if (!written.contains("slopes")) return read;
    for (const nlohmann::json& pair : written.at("slopes")) read.slopes.push_back(numbered_value(pair));
    return read;
  }

  void read_node(const nlohmann::json& line) {
    if (file_.proofs.empty() || !line.is_object()) complain("expected a requirement");
    SavedProof& saved = file_.proofs.back();
    if (saved.tree.size() == proof::kMostNodes) complain(fmt::format("a tree has at most {} nodes", proof::kMostNodes));
    saved.node_lines.push_back(line_);
    proof::TreeNode& node = saved.tree.emplace_back();
    if (line.contains("split")) {
      const auto [side, at] = numbered_value(line.at("split"));
      node.split = {side, at};
    }
    if (!line.contains("closes")) return;
    for (const nlohmann::json& written : line.at("closes")) node.closures.push_back(closure(written));
  }

  void read_line(const nlohmann::json& line) {
    if (!has_header_) {
      if (line.at("lpcheck_proofs") != kProofFormat) complain("its format is not 1; a newer one needs a newer lpcheck");
      has_header_ = true;
    } else if (line.contains("requirement")) {
      const auto name = line.at("requirement").get<std::string>();
      if (!names_.insert(name).second) complain(fmt::format("a second proof of {}", printable(name)));
      file_.proofs.push_back(
          {name, line.at("violation").get<std::string>(), line.at("box").get<std::string>(), {}, line_});
    } else {
      read_node(line);
    }
  }

  ProofFile file_;
  std::set<std::string> names_;
  std::size_t line_ = 0;
  bool has_header_ = false;
};

}  // namespace

std::string proof_file_header() { return nlohmann::json{{"lpcheck_proofs", kProofFormat}}.dump() + '\n'; }

std::string proof_lines(const SavedProof& saved) {
  const nlohmann::ordered_json heading{
      {"requirement", saved.requirement}, {"violation", saved.violation}, {"box", saved.box}};
  std::string text = heading.dump() + '\n';
  for (const proof::TreeNode& node : saved.tree) text += node_json(node).dump() + '\n';
  return text;
}

ProofFile parse_proof_file(std::string_view text, const std::string& name) { return ProofReader(name).read(text); }

ProofFile load_proof_file(const std::string& path) {
  return parse_proof_file(read_text_file(path, kMostProofBytes), printable(path));
}

}  // namespace lpcheck
