#include "sheaf/rootio/compression.hpp"

#include <RZip.h>
#include <TROOT.h>
#include <zstd.h>

#include <ROOT/RNTupleZip.hxx>
#include <memory>
#include <new>

#include "sheaf/base/format.hpp"

namespace sheaf::rootio {
namespace {

/// ROOT makes a context for each block, which can take as long as a small block does.
bool UnzipZstd(ByteView frames, std::span<char> to) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), to.data(), to.size(), frames.data(), frames.size()) == to.size();
}

}  // namespace

std::size_t Zip(ByteView bytes, std::uint32_t compression, std::span<char> to) {
  if (bytes.empty()) return 0;
  return ROOT::Internal::RNTupleCompressor::Zip(bytes.data(), bytes.size(), static_cast<int>(compression), to.data());
}

Bytes Zip(ByteView bytes, std::uint32_t compression) {
  Bytes stored(bytes.size(), '\0');
  stored.resize(Zip(bytes, compression, stored));
  return stored;
}

std::size_t ImplicitThreads() { return ROOT::IsImplicitMTEnabled() ? ROOT::GetThreadPoolSize() : 0; }

void CheckUnzippedSize(ByteView stored, std::uint64_t size) {
  if (stored.size() == size) return;
  // A block starts with three bytes that name the algorithm, then its two sizes, three little-endian bytes each.
  const auto length = [](Decoder& decoder) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) value |= std::uint64_t{decoder.U8()} << shift;
    return value;
  };
  std::uint64_t total = 0;
  for (Decoder decoder(stored); !decoder.AtEnd();) {
    decoder.Raw(3);
    const std::uint64_t blockSize = length(decoder);
    total += length(decoder);
    decoder.Raw(blockSize);
  }
  if (total != size || size < stored.size()) {
    throw Error(Format("compressed data holds {} bytes where {} are expected", total, size));
  }
}

void Unzip(ByteView stored, std::span<char> to) {
  CheckUnzippedSize(stored, to.size());
  if (stored.size() == to.size()) {
    stored.copy(to.data(), to.size());
    return;
  }
  // Block by block, as RNTuple's own routine ends the process at a damaged one in some versions of ROOT.
  while (!stored.empty()) {
    auto* block = reinterpret_cast<unsigned char*>(const_cast<char*>(stored.data()));
    int blockSize = 0;
    int size = 0;
    int unzipped = -1;
    if (R__unzip_header(&blockSize, block, &size) != 0) throw Error("compressed data is damaged");
    if (stored.starts_with("ZS\1")) {
      constexpr std::size_t kHeaderSize = 9;
      if (UnzipZstd(stored.substr(kHeaderSize, blockSize - kHeaderSize), to.first(size))) unzipped = size;
    } else {
      R__unzip(&blockSize, block, &size, reinterpret_cast<unsigned char*>(to.data()), &unzipped);
    }
    if (unzipped != size) throw Error("compressed data is damaged");
    stored.remove_prefix(blockSize);
    to = to.subspan(size);
  }
}

Bytes Unzip(ByteView stored, std::uint64_t size) {
  CheckUnzippedSize(stored, size);
  Bytes bytes(size, '\0');
  Unzip(stored, bytes);
  return bytes;
}

}  // namespace sheaf::rootio
