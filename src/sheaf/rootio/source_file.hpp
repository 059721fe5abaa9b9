#pragma once

#include <TFile.h>

#include <memory>
#include <optional>
#include <string>

#include "sheaf/base/byte_source.hpp"

namespace sheaf::rootio {

/// A TFile that reads a ByteSource. It is a zombie if that is no ROOT file, and becomes the current directory if not.
/// Its trees are mended as trees.hpp says.
class SourceFile final : public TFile {
 public:
  /// `name` is what ROOT calls it, and opens to read its RNTuples. An unlisted file is not among gROOT's.
  SourceFile(std::shared_ptr<const ByteSource> source, const std::string& name, bool isListed);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() override;

  const std::shared_ptr<const ByteSource>& Source() const { return source_; }
  /// TFile only learns that a read failed. This is why.
  const std::optional<std::string>& Failure() const { return failure_; }
  std::uint64_t CachedBytes() const { return cachedBytes_; }

  const TUrl* GetEndpointUrl() const override { return &endpoint_; }
  Long64_t GetSize() const override { return static_cast<Long64_t>(source_->Size()); }
  Bool_t ReadBufferAsync(Long64_t /*offset*/, Int_t /*length*/) override { return true; }
  Bool_t ReadBuffers(char* to, Long64_t* offsets, Int_t* lengths, Int_t count) override;
  Int_t ReOpen(Option_t* /*mode*/) override { return -1; }

 protected:
  Int_t SysClose(Int_t /*descriptor*/) override { return 0; }
  Int_t SysRead(Int_t descriptor, void* to, Int_t length) override;
  Long64_t SysSeek(Int_t descriptor, Long64_t offset, Int_t whence) override;

 private:
  bool TryRead(std::span<const ReadPart> parts);

  std::shared_ptr<const ByteSource> source_;
  TUrl endpoint_;
  std::uint64_t position_ = 0;
  std::uint64_t cachedBytes_ = 0;
  std::optional<std::string> failure_;
};

}  // namespace sheaf::rootio
