// The table that XGBoost's and LightGBM's trees_to_dataframe give, with a row for each node, saved as delimited text.
#include <algorithm>
#include <cmath>
#include <limits>

#include "frontends/formats/traces/fields.hpp"
#include "frontends/formats/traces/text_table.hpp"
#include "frontends/formats/trees/printed_trees.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck::foreign {
namespace {

/// The fields of a row, in the order of FrameKind::columns.
enum FrameField : std::uint8_t { kTree, kNode, kFeature, kThreshold, kLeft, kRight, kValue, kTest, kMissing };

struct FrameKind {
  std::vector<std::string> columns;
  /// Of features without names.
  std::string stem;
  /// XGBoost goes left if the state, as a float32, is below the threshold; LightGBM if it is at most that.
  bool is_xgboost;
};

const FrameKind* frame_kind(std::string_view text) {
  static const std::vector<FrameKind> kKinds{{{"Tree", "ID", "Feature", "Split", "Yes", "No", "Gain"}, "f", true},
                                             {{"tree_index", "node_index", "split_feature", "threshold", "left_child",
                                               "right_child", "value", "decision_type", "missing_type"},
                                              "Column_",
                                              false}};
  // There may be title lines above the header.
  constexpr std::size_t kBytesJudged = 1024;
  for (const std::string_view line : split_lines(text.substr(0, kBytesJudged))) {
    const std::string header = lower_case(line);
    const auto in_header = [&](const std::string& name) { return header.find(lower_case(name)) != std::string::npos; };
    for (const FrameKind& kind : kKinds) {
      if (!header.starts_with('#') && std::ranges::all_of(kind.columns, in_header)) return &kind;
    }
  }
  return nullptr;
}

double frame_number(const std::string& text, const std::string& place) {
  const ParsedField parsed = read_field(trim(text), {text.find(',') == std::string::npos ? '.' : ',', true});
  if (parsed.kind != ParsedField::Kind::kNumber) refuse("{}: expected a number, found {}", place, quote(text));
  return parsed.value;
}

ListedNode frame_node(const FrameKind& kind, const std::vector<std::string>& row, const std::string& place) {
  ListedNode node{std::stoul(place.substr(place.rfind(':') + 1))};
  if (row[kLeft].empty()) {
    node.outcome = fmt::format("value: [{}]", frame_number(row[kValue], place));
    return node;
  }
  if (row[kThreshold].empty() || (!kind.is_xgboost && (row[kTest] != "<=" || row[kMissing] == "Zero")))
    refuse("{}: this split is on categories, or takes zero for a missing value, and no bound can say that", place);
  double threshold = frame_number(row[kThreshold], place);
  if (kind.is_xgboost && std::abs(threshold) < std::numeric_limits<float>::max())
    threshold = std::nextafter(static_cast<float>(threshold), -HUGE_VALF);
  // Enough decimals for the least float32, or else the shortest that give this double.
  node.threshold = kind.is_xgboost ? fmt::format("{:.60f}", threshold) : Rational::of_decimal(threshold).to_string();
  const std::string& name = row[kFeature];
  const bool is_numbered = name.starts_with(kind.stem) && name.size() > kind.stem.size() &&
                           name.find_first_not_of("0123456789", kind.stem.size()) == std::string::npos;
  node.feature = is_numbered ? "feature_" + name.substr(kind.stem.size()) : name;
  node.children = {row[kLeft], row[kRight]};
  return node;
}

}  // namespace

bool is_tree_frame(std::string_view text) { return frame_kind(text) != nullptr; }

Import read_tree_frame(std::string_view text, const std::string& file, const FeatureNames& names) {
  const FrameKind& kind = *frame_kind(text);
  const ByteStream nothing = [](std::span<char> /*buffer*/) { return std::size_t{0}; };
  const std::shared_ptr<Table> table = open_text_table(prepend(std::string(text), nothing), {}, file, {});
  const Table::Reader reader = table->open({.texts = locate_columns(*table, kind.columns)});
  std::vector<ListedTree> trees;
  std::map<std::string, std::size_t> positions;
  std::uint64_t first_place = 0;
  while (const Table::Parser parser = reader()) {
    const Chunk chunk = parser();
    if (chunk.fault || !chunk.damaged_rows.empty()) {
      const Chunk::Fault& fault = chunk.fault ? *chunk.fault : chunk.damaged_rows.front();
      refuse("{}: {}", table->where(first_place + fault.place), fault.cause);
    }
    for (std::size_t r = 0; r < chunk.texts.size(); ++r) {
      const std::vector<std::string>& row = chunk.texts[r];
      const std::string place = table->where(first_place + chunk.places[r]);
      if (positions.emplace(row[kTree], trees.size()).second) trees.push_back({row[kNode]});
      if (!trees[positions.at(row[kTree])].nodes.emplace(row[kNode], frame_node(kind, row, place)).second)
        refuse("{}: the node {} comes twice", place, quote(row[kNode]));
    }
    first_place += chunk.span;
  }
  Import import = read_listed_trees(trees, {"trees_to_dataframe().to_csv()", kind.is_xgboost}, file, names);
  if (kind.is_xgboost)
    import.warnings.push_back(file + ": XGBoost adds its base_score to the leaves, and the table lacks it");
  return import;
}

}  // namespace lpcheck::foreign
