#pragma once

#include "lpcheck/interpreter.hpp"
#include "lpcheck/jobs.hpp"
