// scikit-learn's export_graphviz, which writes a statement on each line:
//
//     0 [label="x[0] <= 0.195\ngini = 0.569\nsamples = 300\nvalue = [130, 170]"] ;
//     0 -> 1 [labeldistance=2.5, labelangle=45, headlabel="True"] ;
#include <algorithm>
#include <charconv>
#include <cmath>

#include "frontends/formats/trees/printed_trees.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {
namespace {

constexpr TreeDialect kGraphvizDialect{"export_graphviz(tree, precision=17)"};

std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> spellings) {
  std::string plain;
  while (!text.empty()) {
    const auto* found = std::ranges::find_if(spellings, [&](const auto& pair) { return text.starts_with(pair.first); });
    plain += found == spellings.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == spellings.end() ? 1 : found->first.size());
  }
  return plain;
}

/// The lines of a label, which is a string or, with special_characters, HTML.
std::vector<std::string> label_lines(std::string_view label) {
  const std::size_t end = std::min(label.rfind(", fillcolor="), label.rfind(']'));
  const std::string_view inner = end == std::string_view::npos || end < 2 ? "" : label.substr(1, end - 2);
  if (label.starts_with('"')) return split(replaced(inner, {{"\\n", "\n"}, {"\\\"", "\""}}), '\n');
  return split(replaced(inner, {{"<br/>", "\n"},
                                {"<SUB>", "["},
                                {"</SUB>", "]"},
                                {"&le;", "<="},
                                {"&#35;", "#"},
                                {"&lt;", "<"},
                                {"&gt;", ">"},
                                {"&amp;", "&"}}),
               '\n');
}

std::string outcome_of(const std::vector<std::string>& lines) {
  const std::string& last = lines.back();
  if (last == "(...)") return "truncated branch";
  if (last.starts_with("class = ")) return "class: " + last.substr(8);
  const std::string all = join(lines, " ");
  const std::size_t key = all.rfind("value = ");
  const std::string value = key == std::string::npos ? last : all.substr(key + 8);
  return value.starts_with('[') ? "value: " + value : "value: [" + value + "]";
}

ListedNode labelled_node(std::string_view label, std::size_t line) {
  std::vector<std::string> lines = label_lines(label);
  if (lines.size() > 1 && (lines.front().starts_with("node #") || lines.front().starts_with('#')))
    lines.erase(lines.begin());
  const std::size_t sign = lines.front().rfind(" <= ");
  if (sign == std::string::npos) return {.line = line, .outcome = outcome_of(lines)};
  std::string feature = lines.front().substr(0, sign);
  if (lower_case(feature).starts_with("x[") && feature.find_first_not_of("0123456789", 2) == feature.size() - 1 &&
      feature.ends_with(']'))
    feature = "feature_" + feature.substr(2, feature.size() - 3);
  return {line, feature, lines.front().substr(sign + 4)};
}

bool survives_printing(double value, int decimals) {
  const std::string text = fmt::format("{:.{}f}", value, decimals);
  double again = 0;
  std::from_chars(text.data(), text.data() + text.size(), again);
  return again == value;
}

/// Python prints a rounded threshold without its last zeros, or with an exponent, so the longest shows the precision.
void pad_thresholds(std::vector<ListedTree>& trees) {
  constexpr int kMostDecimals = 17;
  std::vector<std::pair<std::string*, double>> thresholds;
  int decimals = 0;
  for (ListedTree& tree : trees) {
    for (auto& entry : tree.nodes) {
      std::string& text = entry.second.threshold;
      double value = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      if (error != std::errc() || end != text.data() + text.size()) continue;
      thresholds.emplace_back(&text, value);
      while (decimals < kMostDecimals && !survives_printing(value, decimals)) ++decimals;
    }
  }
  // Rounding in doubles may have taken a threshold that is itself a float32 just below that.
  constexpr double kRoundingError = 1e-15;
  for (const auto& [text, value] : thresholds)
    *text = fmt::format("{:.{}f}", value + std::abs(value) * kRoundingError, decimals);
}

std::string_view leading_digits(std::string_view text) { return text.substr(0, text.find_first_not_of("0123456789")); }

}  // namespace

bool is_graphviz_tree(std::string_view text) {
  return std::ranges::any_of(split_lines(text.substr(0, 4096)), [](std::string_view line) {
    return trim(line).starts_with("digraph") && trim(line).ends_with('{');
  });
}

Import read_graphviz_trees(std::string_view text, const std::string& file, const FeatureNames& names) {
  std::vector<ListedTree> trees;
  std::size_t number = 0;
  for (const std::string_view whole : split_lines(text)) {
    ++number;
    const std::string_view line = trim(whole);
    if (line.starts_with("digraph")) trees.emplace_back();
    const std::string id(leading_digits(line));
    if (id.empty() || trees.empty()) continue;
    ListedTree& tree = trees.back();
    const std::string_view rest = trim(line.substr(id.size()));
    if (rest.starts_with("->") && tree.nodes.contains(id) && rest.ends_with(';')) {
      tree.nodes.at(id).children.emplace_back(leading_digits(trim(rest.substr(2))));
    } else if (!rest.starts_with("[label=") || !rest.ends_with(';') ||
               !tree.nodes.emplace(id, labelled_node(rest.substr(7), number)).second) {
      refuse("{}:{}: expected a new node or an edge as scikit-learn's export_graphviz writes them", file, number);
    }
    if (tree.root.empty()) tree.root = id;
  }
  if (trees.empty() || std::ranges::count(trees, "", &ListedTree::root) > 0)
    refuse("{}: this graph has no node as scikit-learn's export_graphviz writes them", file);
  pad_thresholds(trees);
  return read_listed_trees(trees, kGraphvizDialect, file, names);
}

}  // namespace lpcheck::foreign
