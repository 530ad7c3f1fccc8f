#include "grammar/vectors.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "grammar/functions.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::syntax {
namespace {

/// A number that goes with a vector is copied for each element, so nested ones could grow without end.
constexpr std::size_t kMostTokens = std::size_t{1} << 21U;

bool is_reduction(const Token& token) { return token.op == Op::kCall && (token.text == "sum" || token.text == "norm"); }

bool is_term(const Token& token) {
  if (token.op == Op::kCall) return function_of(token).define == nullptr && !is_reduction(token);
  return token.op == Op::kName || token.op == Op::kGlob || token.op == Op::kMember;
}

/// Where the operand that ends just before `end` begins.
std::size_t operand_before(std::span<const Token> tokens, std::size_t end) {
  for (std::size_t wanted = 1; wanted > 0;) wanted = wanted + operand_count(tokens[--end]) - 1;
  return end;
}

Tokens joined(Elements elements, const Token& op) {
  Tokens all = std::move(elements.front());
  for (const Tokens& element : std::span(elements).subspan(1)) {
    all.insert(all.end(), element.begin(), element.end());
    all.push_back(op);
  }
  return all;
}

Tokens all_of(Elements formulas) {
  // Vectors of numbers must not pass for formulas, and a later stage says so of the first.
  const Token last = formulas.front().back();
  return joined(std::move(formulas), {Op::kAnd, "and", last.offset});
}

class Expander {
 public:
  explicit Expander(const Lookup& lookup) : lookup_(lookup) {}

  Elements run(std::span<const Token> tokens) && {
    // From the right, since a term's own operands are not ours to read.
    std::vector<std::span<const Token>> pieces;
    for (std::size_t end = tokens.size(); end > 0; end -= pieces.back().size()) {
      const bool is_whole = is_term(tokens[end - 1]) || tokens[end - 1].op == Op::kRuleOf;
      const std::size_t start = is_whole ? operand_before(tokens, end) : end - 1;
      pieces.push_back(tokens.subspan(start, end - start));
    }
    std::for_each(pieces.rbegin(), pieces.rend(), [&](std::span<const Token> piece) { take(piece); });
    return std::move(stack_.back());
  }

 private:
  void take(std::span<const Token> piece) {
    const Token& token = piece.back();
    if (is_term(token)) {
      for (const Tokens& element : stack_.emplace_back(lookup_(piece))) count(element.size(), token);
      if (stack_.back().empty()) throw Fault(token.offset, "this has no elements");
    } else if (token.op == Op::kRuleOf || operand_count(token) == 0) {
      stack_.push_back({Tokens(piece.begin(), piece.end())});
    } else {
      const std::size_t first = stack_.size() - operand_count(token);
      Elements made = applied(token, std::span(stack_).subspan(first));
      stack_.resize(first);
      stack_.push_back(std::move(made));
    }
  }

  Elements applied(const Token& token, std::span<Elements> operands) {
    Elements made;
    if (token.op == Op::kVector) {
      for (Elements& operand : operands) std::ranges::move(operand, std::back_inserter(made));
    } else if (token.op == Op::kIndex) {
      const auto [begin, end] = picked_by(token, operands[0].size());
      std::ranges::move(std::span(operands[0]).subspan(begin, end - begin), std::back_inserter(made));
    } else if (is_reduction(token)) {
      made.push_back(reduced(token, std::move(operands[0])));
    } else {
      if (is_logic(token.op) && token.op != Op::kCompare) {
        for (Elements& operand : operands) {
          Tokens whole = all_of(std::move(operand));
          operand.clear();
          operand.push_back(std::move(whole));
        }
      }
      made = for_each_element(token, operands);
    }
    return made;
  }

  static Tokens reduced(const Token& token, Elements elements) {
    const bool is_norm = token.text == "norm";
    for (Tokens& element : elements) {
      if (is_norm) element.insert(element.end(), {{Op::kNumber, "2", token.offset}, {Op::kPower, "^", token.offset}});
    }
    Tokens total = joined(std::move(elements), {Op::kAdd, "+", token.offset});
    if (is_norm) total.push_back({Op::kCall, "sqrt", token.offset, 1});
    return total;
  }

  Elements for_each_element(const Token& token, std::span<Elements> operands) {
    const std::size_t size = std::ranges::max_element(operands, {}, &Elements::size)->size();
    for (Elements& operand : operands) {
      if (operand.size() == size) continue;
      if (operand.size() > 1) {
        throw Fault(token.offset, fmt::format("one side has {} elements and the other {}", operands.front().size(),
                                              &operand == &operands.front() ? size : operand.size()));
      }
      count(size * operand.front().size(), token);
      operand.resize(size, Tokens(operand.front()));
    }
    Elements made = std::move(operands.front());
    for (std::size_t e = 0; e < size; ++e) {
      for (const Elements& operand : operands.subspan(1))
        made[e].insert(made[e].end(), operand[e].begin(), operand[e].end());
      made[e].push_back(token);
    }
    return made;
  }

  void count(std::size_t tokens, const Token& place) {
    made_ += tokens;
    if (made_ > kMostTokens)
      throw Fault(place.offset, fmt::format("written out, this has more than {} terms", with_commas(kMostTokens)));
  }

  const Lookup& lookup_;
  std::vector<Elements> stack_;
  std::size_t made_ = 0;
};

}  // namespace

Elements elements_of(std::span<const Token> expression, const Lookup& lookup) {
  return Expander(lookup).run(expression);
}

Tokens scalar_formula(std::span<const Token> tokens, const Lookup& lookup) {
  return all_of(elements_of(tokens, lookup));
}

std::vector<std::span<const Token>> operands_of(std::span<const Token> expression) {
  std::vector<std::span<const Token>> operands(operand_count(expression.back()));
  std::size_t end = expression.size() - 1;
  for (std::size_t k = operands.size(); k-- > 0; end -= operands[k].size()) {
    const std::size_t start = operand_before(expression, end);
    operands[k] = expression.subspan(start, end - start);
  }
  return operands;
}

std::pair<std::size_t, std::size_t> picked_by(const Token& subscript, std::size_t size) {
  const std::vector<std::string> ends =
      split(std::string_view(subscript.text).substr(1, subscript.text.size() - 2), ':');
  const auto whole = static_cast<std::int64_t>(size);
  const auto position = [&](std::string_view written, std::int64_t unwritten) {
    written = trim(written);
    std::int64_t value = written.empty() ? unwritten : whole + 1;
    std::from_chars(written.data(), written.data() + written.size(), value);
    return value < 0 ? value + whole : value;
  };
  const std::int64_t begin = position(ends[0], 0);
  const std::int64_t end = ends.size() == 1 ? std::min(begin, whole) + 1 : position(ends[1], whole);
  if (begin < 0 || begin >= end || end > whole) {
    throw Fault(subscript.offset, fmt::format("{} is not within the {} here, which count from 0", subscript.text,
                                              counted(size, "element")));
  }
  return {begin, end};
}

bool matches_glob(std::string_view glob, std::string_view text) {
  return fnmatch(std::string(glob).c_str(), std::string(text).c_str(), 0) == 0;
}

}  // namespace lpcheck::syntax
