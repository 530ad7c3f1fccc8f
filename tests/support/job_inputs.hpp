#pragma once

#include <string>
#include <vector>

#include "frontends/binding/trace_source.hpp"
#include "solver/programs/analysis.hpp"
#include "tests/support/oracle.hpp"

/// Programs and traces as the jobs take them.
namespace lpcheck::test {

/// Neuron n is called zn, and infers rule r from a response of r.
struct RandomProgram {
  std::string text;
  ProgramFile file;
  Truth domain;
  std::vector<std::vector<Truth>> rules;
};
RandomProgram random_program(Shape shape);

ProgramFile program_from(const std::string& text);
TraceSource trace_from(std::vector<std::string> columns, std::vector<std::vector<double>> values);

}  // namespace lpcheck::test
