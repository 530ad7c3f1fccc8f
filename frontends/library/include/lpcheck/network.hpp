#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lpcheck/basics.hpp"

namespace lpcheck::api {

struct NetworkOptions {
  /// By default, the last hidden layer on the way to the action.
  std::optional<std::string> layer = {};
  /// The ONNX tensor that is the action, if the wrong one is chosen.
  std::optional<std::string> action = {};
  /// The states in the order of the network's inputs, separated by commas. By default, the program's.
  std::optional<std::string> state = {};
  /// The network's inputs in terms of the state, as `cos(theta),sin(theta),theta_dot`.
  std::optional<std::string> observation = {};
  /// As `x=-1:1,y=0:2`. By default, the program's ranges or else the trace's extent.
  std::optional<std::string> box = {};
};

/// A feed-forward policy, and the states over which to prove things about it.
class LPCHECK_PUBLIC Network {
 public:
  /// A `.policy` or ONNX file.
  static Network load(const std::string& path, const NetworkOptions& options = {});
  static Network from_bytes(const std::string& bytes, const std::string& name, const NetworkOptions& options = {});

 private:
  friend Access;
  struct Data;
  explicit Network(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  std::shared_ptr<const Data> data_;
};

}  // namespace lpcheck::api
