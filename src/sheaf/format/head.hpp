#pragma once

#include <cstdint>
#include <string>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/key.hpp"
#include "sheaf/format/record.hpp"

namespace sheaf {

/// The title of every file that sheaf writes.
constexpr const char* kFileTitle = "sheaf";

/// What the start of a TFile says: the file header and the top directory.
struct Head {
  std::string name;
  std::string title = kFileTitle;
  Uuid uuid{};
  std::uint32_t compression = 0;
  /// Where the padding key after the top directory ends, and the first extent starts. 0 in files of other writers.
  std::uint64_t length = 0;

  // These stay 0 until commit. In the file, the key list is then an empty one.
  std::uint64_t end = 0;
  Span keyList;
  Span streamerInfo;
  Span freeList;

  bool IsCommitted() const { return keyList.offset != 0; }
};

Uuid RandomUuid();
/// What Head::name is for a file at `path`.
std::string StoredFileName(const std::string& path);

/// The bytes from the start of the file to the end of the padding key's header: always fewer than 4096.
Bytes EncodeHead(const Head& head);

/// Throws Error, without the file's name, unless `source` starts like a ROOT file.
Head ReadHead(const ByteSource& source);

/// Why a file that is not committed cannot be read.
const char* DescribeUnfinished(const Head& head);

/// The payload of a directory's key.
struct Directory {
  std::uint64_t offset = kFirstKeyOffset;
  std::uint64_t parent = 0;
  std::uint32_t nameBytes = 0;  ///< From the start of the key to this payload.
  Span keyList;
};

constexpr std::uint64_t kDirectorySize = 60;
Bytes EncodeDirectory(const Directory& directory, const Uuid& uuid);
Directory DecodeDirectory(Decoder& decoder);

}  // namespace sheaf
