#pragma once

#include "cli/common/command_line.hpp"

namespace sheaf::cli {

// One file each, and a row in main.cpp.
Action DeclareWrite(Arguments arguments);
Action DeclareCopy(Arguments arguments);
Action DeclareStatus(Arguments arguments);
Action DeclareCommit(Arguments arguments);
Action DeclareRead(Arguments arguments);
Action DeclareVerify(Arguments arguments);
Action DeclareRecover(Arguments arguments);
Action DeclareProbe(Arguments arguments);
Action DeclareGenerate(Arguments arguments);
Action DeclareSkim(Arguments arguments);
Action DeclareSimulate(Arguments arguments);
Action DeclareAnalyze(Arguments arguments);
Action DeclareStore(Arguments arguments);
Action DeclareCache(Arguments arguments);
Action DeclareEnv(Arguments arguments);
Action DeclareDescribe(Arguments arguments);

}  // namespace sheaf::cli
