#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lpcheck/basics.hpp"

namespace lpcheck::api {

struct Rule {
  std::string label;
  /// In the `.lp` language, exactly.
  std::string formula;
};

/// Each neuron's rules over the state, and the responses that infer them. It never changes, and copies are cheap.
class LPCHECK_PUBLIC Program {
 public:
  /// A `.lp` or `.lpb` file.
  static Program load(const std::string& path);
  /// `name` stands for the text in messages.
  static Program parse(const std::string& text, const std::string& name = "program");

  /// As `.lp` or `.lpb` by the path's ending, whole or not at all.
  void save(const std::string& path) const;
  /// In the `.lp` language. Parsing it gives the same program.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::vector<std::string> states() const;
  [[nodiscard]] std::vector<std::string> neurons() const;
  [[nodiscard]] std::vector<Rule> rules(std::size_t neuron) const;

 private:
  friend Access;
  struct Data;
  explicit Program(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  std::shared_ptr<const Data> data_;
};

}  // namespace lpcheck::api
