#pragma once

#include "lpcheck/commands.hpp"
#include "lpcheck/interpreter.hpp"
#include "lpcheck/jobs.hpp"
#include "lpcheck/monitor.hpp"
