#include "sheaf/rootio/source_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <vector>

#include "sheaf/rootio/trees.hpp"

namespace sheaf::rootio {

// With the option WEB, TFile opens nothing itself.
SourceFile::SourceFile(std::shared_ptr<const ByteSource> source, const std::string& name, bool isListed)
    : TFile(name.c_str(), isListed ? "WEB" : "WEB_WITHOUT_GLOBALREGISTRATION"), source_(std::move(source)) {
  // Without a dictionary of its own this passes for a local file, whose RNTuples ROOT opens by the endpoint's path.
  endpoint_ = fUrl;
  endpoint_.SetFile(name.c_str());
  fD = -2;  // Any descriptor but -1 counts as open.
  TFile::Init(false);
  MendTreesOf(*this);
}

SourceFile::~SourceFile() { TFile::Close(); }

bool SourceFile::TryRead(std::span<const ReadPart> parts) {
  try {
    cachedBytes_ += source_->ReadParts(parts);
    return true;
  } catch (const std::exception& error) {
    failure_ = Describe(error);
    Error("ReadBuffer", "%s", failure_->c_str());
    errno = EIO;
    return false;
  }
}

Bool_t SourceFile::ReadBuffers(char* to, Long64_t* offsets, Int_t* lengths, Int_t count) {
  if (to == nullptr) return true;  // It asks to prefetch. True means failure.
  std::vector<ReadPart> parts;
  std::size_t bytes = 0;
  for (Int_t i = 0; i < count; ++i) {
    if (offsets[i] < 0 || lengths[i] < 0) return true;
    parts.push_back({.offset = static_cast<std::uint64_t>(offsets[i]), .to = std::span(to + bytes, lengths[i])});
    bytes += lengths[i];
  }
  if (!TryRead(parts)) return true;
  fBytesRead += static_cast<Long64_t>(bytes);
  ++fReadCalls;
  return false;
}

Int_t SourceFile::SysRead(Int_t /*descriptor*/, void* to, Int_t length) {
  if (length <= 0 || position_ >= source_->Size()) return 0;
  const std::size_t size = std::min<std::uint64_t>(length, source_->Size() - position_);
  const ReadPart part{.offset = position_, .to = {static_cast<char*>(to), size}};
  if (!TryRead({&part, 1})) return -1;
  position_ += size;
  return static_cast<Int_t>(size);
}

Long64_t SourceFile::SysSeek(Int_t /*descriptor*/, Long64_t offset, Int_t whence) {
  if (whence == SEEK_CUR) offset += static_cast<Long64_t>(position_);
  if (whence == SEEK_END) offset += GetSize();
  position_ = offset;
  return offset;
}

}  // namespace sheaf::rootio
