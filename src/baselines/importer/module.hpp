#pragma once

#include "sheaf/options.hpp"

class TTree;

/// The module's entry. Runs ROOT's RNTupleImporter, which adds the tree to the file `output`.
extern "C" void SheafImport(TTree& tree, const char* output, const sheaf::WriteOptions& options);
