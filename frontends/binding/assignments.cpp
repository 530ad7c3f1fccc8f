#include "frontends/binding/assignments.hpp"

#include <algorithm>

#include "grammar/lexemes.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

Point parse_assignments(std::string_view text, std::span<const std::string> known, std::string_view option) {
  Point point;
  for (text = trim(text); !text.empty();) {
    const std::size_t quoted = lexemes::string(text).value_or(0);
    const std::size_t equals = text.find('=', quoted);
    const std::size_t end = std::min(text.find(',', quoted), text.size());
    if (equals > end) refuse("{}: expected NAME=NUMBER, found {}", option, quote(text.substr(0, end)));
    const std::string written(trim(text.substr(0, equals)));
    const std::string name = quoted > 0 && quoted == written.size() ? lexemes::unescape(written, 0) : written;
    if (std::ranges::count(known, name) == 0)
      refuse("{}: unknown name {}{}", option, quote(name), suggestion(name, known));
    const Rational value =
        parse_number(text.substr(equals + 1, end - equals - 1), fmt::format("{} {}", option, written));
    if (!point.emplace(name, value).second) refuse("{}: {} is given twice", option, quote(name));
    text = trim(text.substr(std::min(end + 1, text.size())));
  }
  if (point.empty()) refuse("{}: expected NAME=NUMBER,NAME=NUMBER", option);
  return point;
}

}  // namespace lpcheck
