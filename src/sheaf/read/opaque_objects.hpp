#pragma once

#include "sheaf/format/catalog.hpp"
#include "sheaf/read/opened_input.hpp"

class TFile;

namespace sheaf {

/// Takes objects from a file as they are stored, where ROOT cannot read them. File::AddObject accepts them.
class OpaqueObjects {
 public:
  /// `file` is from Inputs::OpenForObjects.
  explicit OpaqueObjects(const TFile& file);

  /// That of the key at `offset`, or else the newest. The first brings the file's streamer info.
  StoredObject Read(const std::string& path, std::optional<std::uint64_t> offset = {});

 private:
  OpenedInput input_;
  TypeSet types_;
};

}  // namespace sheaf
