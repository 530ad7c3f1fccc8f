#pragma once

#include <functional>
#include <string>

/// Each target reads arbitrary bytes. It may throw an InputError; any other exception, or a crash, is a finding.
/// samples/TARGET holds its starting inputs and earlier findings, which `./dev sanitize` replays.
namespace lpcheck::fuzz {

void onnx(const std::string& bytes);
void policy(const std::string& bytes);
void program(const std::string& bytes);
void proofs(const std::string& bytes);
void trace(const std::string& bytes);
void trees(const std::string& bytes);
void vnnlib(const std::string& bytes);

/// The path of a file in memory that holds the bytes, until the next call.
std::string file_with(const std::string& bytes);
/// Runs the work and ignores an InputError.
void attempt(const std::function<void()>& work);

}  // namespace lpcheck::fuzz
