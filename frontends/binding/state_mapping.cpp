#include "frontends/binding/state_mapping.hpp"

#include <algorithm>
#include <cmath>

#include "grammar/lexemes.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A name in quotes may hold a comma.
std::vector<std::string> sides_of_box(std::string_view text) {
  std::vector<std::string> sides(1);
  while (!text.empty()) {
    const std::size_t length = lexemes::string(text).value_or(1);
    if (text.front() == ',') {
      sides.emplace_back();
    } else {
      sides.back() += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return sides;
}

}  // namespace

BoxOption::BoxOption(const std::string& text) {
  for (const std::string& part : sides_of_box(text)) {
    accepts_trace_ = accepts_trace_ || trim(part) == "trace";
    if (trim(part).empty() || trim(part) == "trace") continue;
    const std::size_t equals = part.rfind('=');
    const std::vector<std::string> ends = split(part.substr(equals + 1), ':');
    if (ends.size() != 2 && (ends.size() != 1 || equals == std::string::npos))
      refuse("--box: expected NAME=LOW:HIGH, found {}", quote(part));
    std::string name(equals == std::string::npos ? "" : trim(std::string_view(part).substr(0, equals)));
    if (!name.empty() && lexemes::string(name) == name.size()) name = lexemes::unescape(name, 0);
    const Rational low = parse_number(ends.front(), "--box");
    const Rational high = parse_number(ends.back(), "--box");
    if (low > high || !std::isfinite(high.to_double() - low.to_double()))
      refuse("--box: the range {} is empty or infinite", quote(part));
    if (!ranges_.emplace(name, Interval{Bound{low}, Bound{high}}).second)
      refuse("--box: {} has two ranges", quote(name));
    if (!name.empty()) names_.push_back(name);
  }
}

std::optional<Interval> BoxOption::range(const std::string& name) const {
  const auto found = ranges_.find(ranges_.contains(name) ? name : "");
  return found == ranges_.end() ? std::nullopt : std::optional(found->second);
}

void BoxOption::require_among(std::span<const std::string> states) const {
  for (const std::string& name : names_) {
    if (std::ranges::count(states, name) == 0)
      refuse("--box: unknown state {}{}", quote(name), suggestion(name, states));
  }
}

}  // namespace lpcheck
