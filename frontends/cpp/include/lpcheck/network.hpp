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
  /// The ONNX tensor that is the action; also `TENSOR[0:3]` or `argmax(TENSOR)`.
  std::optional<std::string> action = {};
  /// The states in the order of the network's inputs, separated by commas. By default, the program's.
  std::optional<std::string> state = {};
  /// The network's inputs in terms of the state, as `cos(theta),sin(theta),theta_dot`.
  std::optional<std::string> observation = {};
  /// As `x=-1:1,y=0:2`. By default, the program's ranges or else the trace's extent.
  std::optional<std::string> box = {};
  /// The ONNX inputs in the order of the states. By default they are matched by name, or else in the model's order.
  std::optional<std::string> inputs = {};
  /// Which ONNX outputs feed which inputs at the next step, as `h_in=h_out,c_in=c_out`, or `none`.
  std::optional<std::string> memory = {};
  /// What an output of -1 to 1 stands for, as `-2:2`, once for all actions or once for each.
  std::optional<std::string> action_scale = {};
  /// Takes the inputs' fixed first dimension as part of one observation.
  bool no_batch = false;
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
