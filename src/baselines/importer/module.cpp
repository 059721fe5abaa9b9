#include "baselines/importer/module.hpp"

#include <ROOT/RNTupleImporter.hxx>
#include <algorithm>

void SheafImport(TTree& tree, const char* output, const sheaf::WriteOptions& options) {
  const auto importer = ROOT::Experimental::RNTupleImporter::Create(&tree, output);
  ROOT::RNTupleWriteOptions chosen = importer->GetWriteOptions();
  chosen.SetCompression(options.compression);
  chosen.SetMaxUnzippedClusterSize(std::max<std::size_t>(chosen.GetMaxUnzippedClusterSize(), options.clusterSize));
  chosen.SetApproxZippedClusterSize(options.clusterSize);
  importer->SetWriteOptions(chosen);
  importer->SetConvertDotsInBranchNames(true);
  importer->SetIsQuiet(true);
  importer->Import();
}
