#include "frontends/formats/onnx/action_choice.hpp"

#include <charconv>
#include <cmath>

#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::size_t slice_position(std::string_view text, const std::string& whole) {
  std::size_t position = 0;
  text = trim(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), position);
  if (error != std::errc() || end != text.data() + text.size())
    refuse("--action: expected a slice such as [0] or [0:3], counted from 0; found {}", quote(whole));
  return position;
}

}  // namespace

ActionChoice::ActionChoice(const std::optional<std::string>& text,
                           const std::function<bool(const std::string&)>& is_tensor)
    : tensor(text.value_or("")) {
  if (!text || is_tensor(tensor)) return;
  if (tensor.empty()) refuse("--action: expected the name of a tensor");
  const auto unwrap = [&](const std::string& function) {
    const bool is_call = !is_tensor(tensor) && tensor.starts_with(function + '(') && tensor.ends_with(')');
    if (is_call) tensor = trim(tensor.substr(function.size() + 1, tensor.size() - function.size() - 2));
    return is_call;
  };
  // A threshold may stand inside the call or after it.
  is_deterministic = unwrap("deterministic");
  if (const std::size_t sign = tensor.rfind('>');
      sign != std::string::npos && !is_tensor(tensor) && !tensor.ends_with(')') && !tensor.ends_with(']')) {
    if (tensor.substr(sign).starts_with(">="))
      refuse("--action: write a threshold with >, as in 'TENSOR>0'; found {}", quote(*text));
    threshold_ = parse_number(std::string(trim(tensor.substr(sign + 1))), "--action").to_double();
    if (!std::isfinite(*threshold_)) refuse("--action: the threshold of {} is too large", quote(*text));
    tensor = trim(tensor.substr(0, sign));
  }
  is_deterministic = unwrap("deterministic") || is_deterministic;
  argmax_ = unwrap("argmax");

  const std::size_t bracket = tensor.rfind('[');
  if (is_tensor(tensor) || !tensor.ends_with(']') || bracket == std::string::npos) return;
  const std::string inside = tensor.substr(bracket + 1, tensor.size() - bracket - 2);
  tensor.resize(bracket);
  const std::size_t colon = inside.find(':');
  Slice& slice = slice_.emplace(Slice{});
  if (colon != 0) slice.begin = slice_position(inside.substr(0, colon), *text);
  if (colon == std::string::npos) {
    slice.end = slice.begin + 1;
  } else if (colon + 1 < inside.size()) {
    slice.end = slice_position(inside.substr(colon + 1), *text);
  }
}

Signal ActionChoice::applied_to(Signal values) const {
  if (slice_) {
    const std::size_t end = slice_->end.value_or(values.width());
    if (slice_->begin >= end || end > values.width()) {
      refuse("--action: {} is empty or out of range; {} has {}", printable(text()), quote(tensor),
             counted(values.width(), "number"));
    }
    values = values.slice(slice_->begin, end - slice_->begin);
  }
  if (argmax_) values = values(Operator::kArgMax);
  if (!threshold_) return values;
  if (values.width() != 1) {
    refuse("--action: a threshold needs one number, but {} has {}; take one with a slice such as [0]", quote(tensor),
           values.width());
  }
  // As scores, so that it is a choice like any other. The first wins a tie.
  return Signal{values.graph, values.graph->filled(1, *threshold_)}.then(values)(Operator::kArgMax);
}

std::string ActionChoice::text() const {
  std::string text =
      slice_ ? fmt::format("{}[{}:{}]", tensor, slice_->begin, slice_->end ? std::to_string(*slice_->end) : "")
             : tensor;
  if (argmax_) text = "argmax(" + text + ")";
  if (is_deterministic) text = "deterministic(" + text + ")";
  return threshold_ ? fmt::format("{}>{}", text, *threshold_) : text;
}

std::vector<Binding::Range> parse_action_scale(const std::string& text, std::size_t actions) {
  std::vector<Binding::Range> ranges;
  for (const std::string& written : split(text, ',')) {
    const std::vector<std::string> ends = split(written, ':');
    if (ends.empty() || ends.size() > 2) refuse("--action-scale: expected LOW:HIGH or LIMIT, found {}", quote(written));
    const double high = parse_number(ends.back(), "--action-scale").to_double();
    const double low = ends.size() == 1 ? -high : parse_number(ends.front(), "--action-scale").to_double();
    if (!(low < high) || !std::isfinite(high - low))
      refuse("--action-scale: the range {} is empty or infinite", quote(written));
    ranges.push_back({low, high});
  }
  if (ranges.size() == 1) ranges.resize(actions, Binding::Range(ranges.front()));
  if (ranges.size() != actions)
    refuse("--action-scale has {}, but the action has {}", counted(ranges.size(), "range"), counted(actions, "number"));
  return ranges;
}

Signal scaled(Signal action, const std::vector<Binding::Range>& ranges) {
  std::vector<double> radii;
  std::vector<double> centres;
  for (const auto& [low, high] : ranges) {
    radii.push_back(high / 2 - low / 2);
    centres.push_back(low / 2 + high / 2);
  }
  Graph* graph = action.graph;
  return action * Signal{graph, graph->constant(radii)} + Signal{graph, graph->constant(centres)};
}

}  // namespace lpcheck
