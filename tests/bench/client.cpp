// Prints the seconds that one call of the C++ library takes: `client COMMAND NAME=VALUE...`.
#include <chrono>
#include <exception>
#include <iostream>
#include <lpcheck/lpcheck.hpp>
#include <span>
#include <string>
#include <vector>

int main(int count, char** words) try {
  std::vector<lpcheck::api::Argument> arguments;
  for (const std::string word : std::span(words + 2, words + count)) {
    const std::size_t equals = word.find('=');
    arguments.push_back({word.substr(0, equals), true});
    if (equals != std::string::npos) arguments.back().value = word.substr(equals + 1);
  }
  const auto start = std::chrono::steady_clock::now();
  lpcheck::api::run_command(words[1], arguments);
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
