#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "sheaf/base/buffer.hpp"
#include "sheaf/base/bytes.hpp"

namespace ROOT {
class RColumnDescriptor;
namespace Internal {
class RColumnElementBase;
}
}  // namespace ROOT

namespace sheaf::rootio {

/// Unpacks pages, a few elements at a time, into one 64-bit word per element, whatever the encoding: integers with
/// their sign extended, reals as the bits of a double, characters as unsigned, offsets as they are. A variant's switch
/// gives two words, its index and its tag.
class ElementReader {
 public:
  /// Reads `count` of a page's `elements`, from `first` on.
  using Kernel = void (*)(const char* page, std::size_t elements, std::size_t first, std::size_t count,
                          std::uint64_t* words);

  explicit ElementReader(const ROOT::RColumnDescriptor& column);

  std::size_t WordsPerElement() const { return wordsPerElement_; }
  /// Empty `packed` stands for default values. It and `scratch` are in use until the page has been read.
  void Start(ByteView packed, std::size_t elements, Buffer& scratch);
  /// Elements of the page.
  std::size_t Left() const { return elements_ - next_; }
  void Next(std::size_t count, std::uint64_t* words);

 private:
  Kernel kernel_ = nullptr;
  /// For the rare encodings, which ROOT unpacks a page at a time.
  std::shared_ptr<const ROOT::Internal::RColumnElementBase> unpacker_;
  std::size_t wordsPerElement_ = 1;
  bool holdsDifferences_ = false;
  const char* page_ = nullptr;
  std::size_t elements_ = 0;
  std::size_t next_ = 0;
  std::uint64_t sum_ = 0;
};

/// The same for a whole page at once.
using ColumnDecoder = std::function<void(ByteView packed, std::size_t elements, std::uint64_t* words)>;

ColumnDecoder MakeColumnDecoder(const ROOT::RColumnDescriptor& column);

}  // namespace sheaf::rootio
