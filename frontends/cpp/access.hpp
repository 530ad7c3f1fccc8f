#pragma once

#include "frontends/inputs/network_problem.hpp"
#include "lib/support/error.hpp"
#include "lpcheck/jobs.hpp"

namespace lpcheck::api {

struct Program::Data {
  ProgramFile file;
};

struct Trace::Data {
  TraceSource source;
  std::size_t shards = 0;
  ShardRunner runner;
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

/// Turns lpcheck's own exceptions into the installed ones.
template <typename Work>
auto with_public_errors(const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const SelfCheckError& error) {
    throw InternalError(error.what());
  }
}

}  // namespace lpcheck::api
