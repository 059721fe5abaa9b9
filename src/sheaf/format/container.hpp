#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/format/head.hpp"
#include "sheaf/format/key.hpp"

namespace sheaf {

/// A key that a directory lists.
struct ListedKey {
  std::string path;
  Key key;
  bool isNewest = true;  ///< No key of this path has a higher cycle.
};

/// Reads the directories of any finished ROOT file. Unlike TFile, it checks every length and never guesses.
/// Its errors do not name the file.
class Container {
 public:
  /// With `takesUnclosed`, also a file that another program never closed: it then has the keys that are whole.
  explicit Container(std::shared_ptr<const ByteSource> source, bool takesUnclosed = false);

  const ByteSource& Source() const { return *source_; }
  const std::shared_ptr<const ByteSource>& SharedSource() const { return source_; }
  const Head& GetHead() const { return head_; }
  /// Everything but the directories themselves.
  const std::vector<ListedKey>& Keys() const { return keys_; }
  /// The path and the title of each.
  const std::vector<std::pair<std::string, std::string>>& Folders() const { return folders_; }

  /// The header that is stored at `offset`, which must say that it is there.
  Key ReadKey(std::uint64_t offset) const;
  /// Uncompressed.
  Bytes ReadPayload(const Key& key) const;
  TypeSet ReadStreamerInfo() const;
  /// Where each gap ends, by where it starts.
  std::map<std::uint64_t, std::uint64_t> ReadFreeList() const;
  /// Throws unless the key is as listed, and it and the streamer info decompress. Call it before ROOT reads the
  /// object: ROOT goes on with whatever a failed decompression leaves in its buffer. Returns the payload.
  Bytes CheckObject(const Key& listed) const;

 private:
  void List(Span keyList, const std::string& prefix, std::set<std::uint64_t>& seen);
  /// Follows the chain of keys, for want of lists.
  void Walk();
  /// Whether such a key is stored, and has not been freed.
  bool IsInUse(const Key& listed) const;

  std::shared_ptr<const ByteSource> source_;
  Head head_;
  std::vector<ListedKey> keys_;
  std::vector<std::pair<std::string, std::string>> folders_;
  mutable std::once_flag streamerInfoChecked_;
};

/// The ranges that hold a page or envelope of `stored.length` bytes, in order: several if it was chunked.
std::vector<Span> LocateBlob(const ByteSource& source, Span stored, std::uint64_t maxKeySize);
/// Returns how many bytes came from a cache.
std::uint64_t ReadBlob(const ByteSource& source, std::uint64_t offset, std::uint64_t maxKeySize, std::span<char> to);

}  // namespace sheaf
