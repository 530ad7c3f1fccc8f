// scikit-learn's export_text. Each line is a branch or a leaf, and the bars before it give its depth:
//
//     |--- x <= 0.50
//     |   |--- value: [1.00]
//     |--- x >  0.50
//     |   |--- class: 1
#include "frontends/formats/trees/printed_trees.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <set>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::foreign {
namespace {

constexpr TreeDialect kExportTextDialect{"export_text(tree, decimals=17, max_depth=1000)"};
/// With this many decimals a threshold is known to better than a float32's spacing.
constexpr int kExactDecimals = 12;

struct TreeLine {
  std::size_t number = 0;
  std::size_t depth = 0;  ///< from 1; 0 for other text, such as a banner
  std::string_view text;
};

TreeLine classify(std::string_view line, std::size_t number) {
  line = trim(line);
  const std::size_t branch = line.find("|-");
  if (branch == std::string_view::npos || line.find_first_not_of("| \t\xC2\xA0") != branch + 1)
    return {number, 0, line};
  const auto depth = static_cast<std::size_t>(std::ranges::count(line.substr(0, branch + 1), '|'));
  return {number, depth, trim(line.substr(std::min(line.find_first_not_of('-', branch + 1), line.size())))};
}

std::vector<TreeLine> classify_all(std::string_view text) {
  std::vector<TreeLine> lines;
  std::size_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    if (!trim(line).empty()) lines.push_back(classify(line, number));
  }
  return lines;
}

/// A name such as `feature_12` or `s3`, as its stem and its number.
std::optional<std::pair<std::string_view, std::size_t>> split_numbered(std::string_view name) {
  constexpr std::size_t kMostDigits = 18;
  const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
  if (digits.empty() || digits.size() > kMostDigits) return std::nullopt;
  return std::pair(name.substr(0, name.size() - digits.size()), std::stoul(std::string(digits)));
}

class PrintedTrees {
 public:
  PrintedTrees(std::vector<TreeLine> lines, const TreeDialect& dialect, const std::string& file,
               const FeatureNames& names)
      : lines_(std::move(lines)), dialect_(dialect), file_(file), names_(names) {}

  Import read() && {
    while (next_ < lines_.size()) {
      if (lines_[next_].depth == 0) {
        ++next_;
        continue;
      }
      program_.neurons.push_back({fmt::format("tree{}", program_.neurons.size())});
      leaves_ = 0;
      read_node(1, {}, {}, true);
    }
    std::vector<std::string> warnings;
    if (fewest_decimals_ < kExactDecimals) {
      warnings.push_back(
          fmt::format("{}: thresholds are taken as printed, to {} decimals. scikit-learn uses unrounded ones and casts "
                      "states to float32, "
                      "so a state near a threshold may go the other way; {} gives an exact match",
                      file_, fewest_decimals_, dialect_.advice));
    }
    if (unreachable_ > 0) {
      warnings.push_back(
          fmt::format("{}: leaves that only missing values reach are left out ({})", file_, unreachable_));
    }
    const std::vector<std::string> states = states_in_order();
    return {finished(std::move(program_), states, file_), std::move(warnings)};
  }

 private:
  [[noreturn]] void fail(const TreeLine& line, const std::string& cause) const {
    refuse("{}:{}: {}", file_, line.number, cause);
  }

  const TreeLine& take(std::size_t depth) {
    if (next_ == lines_.size())
      fail(lines_.back(), "the tree ends here before all its branches do; is the text cut short?");
    const TreeLine& line = lines_[next_++];
    if (line.depth != depth)
      fail(line, fmt::format("expected a branch or leaf at depth {}; is a line missing?", depth));
    if (depth > limits::kImportedTreeDepth)
      fail(line, fmt::format("the tree is more than {} deep", limits::kImportedTreeDepth));
    return line;
  }

  void read_node(std::size_t depth, const std::vector<Formula>& path, const Box& region, bool reachable) {
    const TreeLine& line = take(depth);
    if (line.text.starts_with("truncated branch"))
      fail(line, fmt::format("this branch was not printed; use {}", dialect_.advice));
    const bool has_children = next_ < lines_.size() && lines_[next_].depth > depth;
    if (!has_children &&
        (line.text.starts_with("value:") || line.text.starts_with("class:") || line.text.starts_with("weights:"))) {
      return add_leaf(line, path, reachable);
    }
    const std::size_t sign = line.text.rfind(" <= ");
    if (sign == std::string_view::npos) fail(line, "expected NAME <= NUMBER, value: or class:");
    const std::string_view feature = trim(line.text.substr(0, sign));
    const std::string_view threshold = trim(line.text.substr(sign + 4));
    const Formula left = goes_left(line, feature, threshold);
    follow(line, left, path, region, reachable);

    const TreeLine& other = take(depth);
    const std::size_t other_sign = other.text.rfind(" > ");
    if (other_sign == std::string_view::npos || trim(other.text.substr(0, other_sign)) != feature ||
        trim(other.text.substr(other_sign + 3)) != threshold) {
      fail(other, fmt::format("expected the other side of the split on line {}", line.number));
    }
    follow(other, flattened(negation(left)), path, region, reachable);
  }

  void follow(const TreeLine& line, const Formula& condition, std::vector<Formula> path, Box region, bool reachable) {
    reachable = reachable && condition.kind != Formula::Kind::kFalse;
    if (condition.kind == Formula::Kind::kAtom) path.push_back(condition);
    region.intersect(Box::of(condition).value_or(Box()));
    if (reachable && region.empty()) {
      fail(line, fmt::format("no state reaches this branch: printing to {} decimals lost its threshold; use {}",
                             fewest_decimals_, dialect_.advice));
    }
    read_node(line.depth + 1, path, region, reachable);
  }

  Formula goes_left(const TreeLine& line, std::string_view feature, std::string_view text) {
    const std::string variable = state_named(line, feature);
    if (text == "inf" || text == "-inf") return constant(text == "inf");
    const std::optional<Rational> threshold =
        text.size() < 400 && text.find_first_of("eE") == std::string_view::npos ? Rational::parse(text) : std::nullopt;
    if (!threshold) fail(line, fmt::format("the threshold {} is not a number", quote(text.substr(0, 40))));
    if (!dialect_.in_float32) return comparison(variable, Relation::kLessEqual, *threshold);
    const int decimals = static_cast<int>(text.size() - std::min(text.find('.'), text.size() - 1)) - 1;
    fewest_decimals_ = std::min(fewest_decimals_, decimals);
    // The greatest float32 that is at most the true threshold, which printing may have rounded down.
    const Rational highest = *threshold + Rational::power_of_ten(-decimals) / 2;
    constexpr float kLargest = std::numeric_limits<float>::max();
    if (decimals < kExactDecimals || std::abs(highest.to_double()) >= kLargest)
      return comparison(variable, Relation::kLessEqual, *threshold);
    const auto nearest = static_cast<float>(highest.to_double());
    return at_most_as_float32(variable,
                              Rational::of_binary(nearest) <= highest ? nearest : std::nextafter(nearest, -kLargest));
  }

  std::string state_named(const TreeLine& line, std::string_view feature) {
    if (const auto numbered = split_numbered(feature); numbered && numbered->first == "feature_") {
      if (numbered->second >= limits::kColumns) fail(line, fmt::format("more than {} features", limits::kColumns));
      numbered_features_ = std::max(numbered_features_, numbered->second + 1);
      return names_.of(numbered->second);
    }
    std::string name(feature);
    if (std::ranges::count(named_features_, name) == 0) named_features_.push_back(name);
    return name;
  }

  /// A network takes states by position, so a feature that no split uses still needs its place.
  std::vector<std::string> states_in_order() {
    std::vector<std::string> states = names_.given();
    while (states.size() < numbered_features_) states.push_back(names_.of(states.size()));
    const std::set<std::string> placed(states.begin(), states.end());
    std::erase_if(named_features_, [&](const std::string& name) { return placed.contains(name); });
    const auto stem = [](const std::string& name) {
      const auto numbered = split_numbered(name);
      return numbered ? std::optional(numbered->first) : std::nullopt;
    };
    const auto is_sibling = [&](const std::string& name) {
      return stem(name) && stem(name) == stem(named_features_[0]);
    };
    if (std::ranges::all_of(named_features_, is_sibling)) {
      std::ranges::sort(named_features_, {}, split_numbered);
    } else if (named_features_.size() > 1) {
      program_.heading.comments_above.emplace_back(
          "# The states are in order of first use, which may not be the model's. convert --state gives the order.");
    }
    states.insert(states.end(), named_features_.begin(), named_features_.end());
    return states;
  }

  void add_leaf(const TreeLine& line, const std::vector<Formula>& path, bool reachable) {
    const std::size_t label = leaves_++;
    unreachable_ += reachable ? 0 : 1;
    if (!reachable) return;
    const std::size_t class_at = line.text.starts_with("value:") ? std::string_view::npos : line.text.find("class:");
    std::string_view outcome = trim(line.text.substr((class_at == std::string_view::npos ? 0 : class_at) + 6));
    Meta meta{class_at == std::string_view::npos ? "value" : "class", std::string(outcome)};
    if (outcome.starts_with('[') && outcome.ends_with(']') && outcome.size() < 100) {
      if (const auto number = Rational::parse(outcome.substr(1, outcome.size() - 2))) meta.value = *number;
    }
    program_.neurons.back().rules.push_back({std::to_string(label), conjunction(path), {meta}});
  }

  std::vector<TreeLine> lines_;
  TreeDialect dialect_;
  const std::string& file_;
  const FeatureNames& names_;
  std::size_t numbered_features_ = 0;
  std::vector<std::string> named_features_;
  Program program_;
  std::size_t next_ = 0;
  std::size_t leaves_ = 0;
  std::size_t unreachable_ = 0;
  int fewest_decimals_ = kExactDecimals;
};

/// Writes listed nodes as the lines that export_text would give them, each with the number of its own line.
class NodePrinter {
 public:
  explicit NodePrinter(const std::string& file) : file_(file) {}

  void add(const ListedTree& tree) {
    visited_.clear();
    add_node(tree, tree.root, tree.nodes.at(tree.root).line, 1);
    for (const auto& [id, node] : tree.nodes) {
      if (!visited_.contains(id)) refuse("{}:{}: no branch leads to this node", file_, node.line);
    }
  }

  [[nodiscard]] const std::vector<TreeLine>& lines() const { return lines_; }

 private:
  void add_node(const ListedTree& tree, const std::string& id, std::size_t parent_line, std::size_t depth) {
    if (!tree.nodes.contains(id) || !visited_.insert(id).second)
      refuse("{}:{}: its child {} is missing, or is reached twice", file_, parent_line, quote(id));
    const ListedNode& node = tree.nodes.at(id);
    if (depth > limits::kImportedTreeDepth)
      refuse("{}:{}: the tree is more than {} deep", file_, node.line, limits::kImportedTreeDepth);
    const auto add_line = [&](std::string text) {
      lines_.push_back({node.line, depth, texts_.emplace_back(std::move(text))});
    };
    if (node.children.empty() && node.threshold.empty()) return add_line(node.outcome);
    if (node.children.size() != 2 || node.threshold.empty())
      refuse("{}:{}: a branch needs NAME <= NUMBER and two children; is the text cut short?", file_, node.line);
    add_line(node.feature + " <= " + node.threshold);
    add_node(tree, node.children[0], node.line, depth + 1);
    add_line(node.feature + " > " + node.threshold);
    add_node(tree, node.children[1], node.line, depth + 1);
  }

  const std::string& file_;
  /// What the lines refer to.
  std::deque<std::string> texts_;
  std::vector<TreeLine> lines_;
  std::set<std::string> visited_;
};

}  // namespace

Import read_listed_trees(const std::vector<ListedTree>& trees, const TreeDialect& dialect, const std::string& file,
                         const FeatureNames& names) {
  if (trees.empty()) refuse("{}: it holds no tree", file);
  NodePrinter printer(file);
  for (const ListedTree& tree : trees) printer.add(tree);
  return PrintedTrees(printer.lines(), dialect, file, names).read();
}

bool is_printed_tree(std::string_view text) {
  return std::ranges::any_of(classify_all(text), [](const TreeLine& line) { return line.depth > 0; });
}

Import read_printed_trees(std::string_view text, const std::string& file, const FeatureNames& names) {
  return PrintedTrees(classify_all(text), kExportTextDialect, file, names).read();
}

}  // namespace lpcheck::foreign
