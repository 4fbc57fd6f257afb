#pragma once

#include "agent/explain/perf.h"
