#include <string>
#include <vector>

#include "frontends/cli/run.hpp"

int main(int argc, char** argv) { return lpcheck::cli::run(std::vector<std::string>(argv + 1, argv + argc)); }
