#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/byte_source.hpp"
#include "sheaf/remote/retry.hpp"
#include "sheaf/storage/sharing.hpp"

namespace sheaf {

/// Where a blob of pages lies in a store with objects, distribution keys and attribute keys.
struct Coordinates {
  std::uint64_t generation = 0;  ///< From Store::NewGeneration.
  std::uint32_t writer = 0;      ///< A rank, below 2^24.
  std::uint64_t object = 0;      ///< Counts the writer's objects from 0, below 2^40.
  std::uint64_t dkey = 0;
  std::uint64_t akey = 0;  ///< Of the blob's first value. The others follow with consecutive keys.
};

/// A flat store knows a blob by its name. A store with keys uses the coordinates if there are any, else the name.
struct BlobId {
  std::string name;  ///< Below the store's URL: parts of letters, digits, '.' and '-', joined by '/'.
  std::optional<Coordinates> at;
};

/// Stores one blob whole or not at all, in place of any other with its id.
struct Put {
  BlobId id;
  /// The blob is all of these, joined. Each value is one stored item, gathered from its pieces. None is empty, and a
  /// blob without coordinates has one. No blob is larger than kLargestBlob, or has more than kMostValues.
  std::vector<std::vector<ByteView>> values;
  /// Part of a cache: it need not survive a crash, and Store::Names finds it.
  bool isCached = false;
};

constexpr std::uint64_t kLargestBlob = std::uint64_t{64} << 20U;

/// Reads ranges of one blob.
struct Get {
  BlobId id;
  std::span<const std::uint32_t> valueSizes;  ///< As it was put. Empty for a blob without coordinates.
  std::vector<ReadPart> parts;                ///< Offsets count from the blob's start. Ascending, apart, none empty.
  bool isMissing = false;                     ///< Set if there is no such blob, or it ends before a part does.
};

/// Has the requests of one call in flight together. A call returns, or throws Error, only once none is in flight, and
/// the queue can be used again after either. For one thread at a time, and it must not outlive its store.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual void Write(std::span<const Put> puts) = 0;
  virtual void Read(std::span<Get> gets) = 0;
};

struct ListedBlob {
  std::string name;
  std::uint64_t size = 0;
  double modified = 0;  ///< Seconds since 1970.
};

struct StoreSettings {
  std::string objectClass;  ///< For DAOS. If empty, the container's choice.
  Patience patience;
  Sharing sharing = Sharing::kUsual;  ///< For a folder. Other stores have access rules of their own.
};

/// The blobs below one URL. It is all that datasets and caches know of DAOS, RADOS, S3 or a folder. Thread-safe.
class Store {
 public:
  using Filter = std::function<bool(const std::string& name)>;

  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// What results are labelled with: its scheme, unless it is a stand-in.
  virtual std::string Kind() const = 0;
  virtual std::unique_ptr<Queue> OpenQueue() = 0;

  /// The named blobs at any depth below `folder`, which is empty or ends in '/', that `keep` accepts.
  virtual std::vector<ListedBlob> List(const std::string& folder, const Filter& keep) = 0;
  /// The names of the cached blobs directly in `folder`, at a cost that does not grow with the rest of the store.
  /// Some may not be there yet, or any more.
  virtual std::vector<std::string> Names(const std::string& folder) = 0;
  /// A name that does not exist is no error. One that ends in '/' drops what the store keeps for an emptied folder.
  virtual void Remove(std::span<const std::string> names) = 0;

  /// A number that no other dataset of the store has or had.
  virtual std::uint64_t NewGeneration() = 0;
  /// Removes the blobs that were put by coordinates of this generation, also by a job that died, if List misses them.
  virtual void RemoveKeyed(std::uint64_t /*generation*/) {}
};

/// A store's URL without its scheme, such as "pool/container/name", leads to its back end through this.
using StoreOpener = std::unique_ptr<Store> (*)(const std::string& address, const StoreSettings& settings);

}  // namespace sheaf
