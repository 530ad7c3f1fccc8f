#include "frontends/formats/traces/vector_fields.hpp"

#include <algorithm>

#include "frontends/formats/traces/fields.hpp"
#include "lib/support/limits.hpp"

namespace lpcheck {
namespace {

/// What is between the outer brackets.
std::optional<std::string_view> vector_body(std::string_view field) {
  if (field.starts_with('(') && field.ends_with(')') && field.find(',') != std::string_view::npos)
    return field.substr(1, field.size() - 2);
  const bool is_call = (field.starts_with("array(") || field.starts_with("tensor(")) && field.ends_with(')');
  if (!is_call && !(field.starts_with('[') && field.ends_with(']'))) return std::nullopt;
  const std::size_t opening = field.find('[');
  const std::size_t closing = field.rfind(']');
  if (closing == std::string_view::npos || opening > closing) return std::nullopt;
  return field.substr(opening + 1, closing - opening - 1);
}

}  // namespace

std::optional<std::vector<std::string>> vector_elements(std::string_view field) {
  const std::optional<std::string_view> body = vector_body(field);
  if (!body) return std::nullopt;
  constexpr std::string_view kBetween = ", \t\r\n[]()";
  std::vector<std::string> elements;
  for (std::size_t at = body->find_first_not_of(kBetween); at != std::string_view::npos;) {
    const std::size_t end = std::min(body->find_first_of(kBetween, at), body->size());
    const std::string_view word = body->substr(at, end - at);
    const bool names_a_type = word.starts_with("np.") && body->substr(end).starts_with('(');
    if (!names_a_type) {
      if (read_field(word, {}).kind == ParsedField::Kind::kText || elements.size() == limits::kColumns)
        return std::nullopt;
      elements.emplace_back(word);
    }
    at = body->find_first_not_of(kBetween, end);
  }
  return elements.empty() ? std::nullopt : std::optional(std::move(elements));
}

}  // namespace lpcheck
