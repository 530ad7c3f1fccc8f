#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "grammar/syntax.hpp"

/// `^` is a power between numbers and, as in the published tables of rules, "and" between formulas.
namespace lpcheck::syntax {

enum class Caret : std::uint8_t { kPower, kAnd, kAmbiguous };

/// Tells which each `^` of a line is, as the parser comes to it.
class CaretReader {
 public:
  CaretReader(std::string_view line, bool is_linear) : line_(line), is_linear_(is_linear) {}

  /// `read` ends with the operand before the caret, and `waiting` holds the operators that it stands under.
  Caret meaning(std::size_t caret, std::span<const Token> read, std::span<const Token> waiting);

 private:
  /// The arithmetic that follows a caret. Positions are in the line, and 0 for none.
  struct Ahead {
    std::size_t end = 0;
    /// At most one of these ends it.
    std::string_view comparison;
    bool has_formula = false;
    std::size_t last_name = 0;
    std::size_t last_caret = 0;
    std::size_t last_spaced_caret = 0;
  };

  [[nodiscard]] Ahead look_ahead(std::size_t caret) const;
  [[nodiscard]] Caret between_comparisons(std::size_t caret, std::span<const Token> read, const Token& comparison,
                                          std::size_t start, const Ahead& ahead) const;
  [[nodiscard]] bool is_spaced(std::size_t offset, std::size_t length) const;

  std::string_view line_;
  bool is_linear_;
  /// By the comparison before it, so that a long sum of powers is scanned once.
  std::map<std::size_t, Ahead> ahead_;
};

}  // namespace lpcheck::syntax
