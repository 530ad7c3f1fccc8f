#pragma once

#include "frontends/binding/network_problem.hpp"
#include "lib/support/error.hpp"
#include "lpcheck/jobs.hpp"

namespace lpcheck::api {

struct Program::Data {
  ProgramFile file;
};

struct Trace::Data {
  TraceSource source;
};

struct Network::Data {
  NetworkRequest request;
};

struct Access {
  template <typename Handle>
  static const auto& data(const Handle& handle) {
    return *handle.data_;
  }
  static Program program(ProgramFile file) {
    return Program(std::make_shared<Program::Data>(Program::Data{std::move(file)}));
  }
};

/// An option's name as the library and Python spell it: `max-depth` gives `max_depth`, and `policy` gives `network`.
std::string keyword_of(const std::string& option);
/// A message with each flag spelt in that way.
std::string with_keywords(const std::string& message);

/// Turns lpcheck's own exceptions into the installed ones.
template <typename Work>
auto with_public_errors(const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Error(with_keywords(error.what()));
  } catch (const SelfCheckError& error) {
    throw InternalError(error.what());
  }
}

}  // namespace lpcheck::api
