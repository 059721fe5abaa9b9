#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/base/text.hpp"
#include "sheaf/objstore/daos/request.hpp"
#include "sheaf/objstore/store.hpp"

// Which objects of a container hold what. docs/format.md describes the format.
namespace sheaf::daos {

/// The objects that all stores of a container share.
enum class Table : std::uint8_t {
  kBlobs = 1,    ///< The blobs without coordinates, a distribution key each.
  kFolders = 2,  ///< For each folder, an attribute key for each cached blob.
  kMarks = 3,    ///< For each generation, an attribute key for each block of objects that may exist.
};

/// The attribute keys of a blob without coordinates.
constexpr const char* kStatusKey = "status";
constexpr const char* kBytesKey = "bytes";

/// What is stored under kStatusKey.
struct BlobStatus {
  static constexpr std::size_t kStoredSize = 16;

  std::uint64_t size = 0;
  std::uint64_t modified = 0;  ///< Nanoseconds since 1970.

  Bytes Encode() const { return Encoder().U64(size).U64(modified).Take(); }
  static BlobStatus Decode(ByteView bytes) {
    Decoder decoder(bytes);
    return {.size = decoder.U64(), .modified = decoder.U64()};
  }
};

/// A generation is the upper half of its objects' ids. That includes the bits in which DAOS encodes the object class
/// and the pool's size of the day, which a reader could not make again.
bool IsGeneration(std::uint64_t number);
daos_obj_id_t PageObject(const Coordinates& at);

/// The block of objects that one mark stands for, as a range of the lower halves of their ids. Blocks grow with a
/// writer's count, so that many objects need few marks, and few objects are removed with few calls.
Span MarkedBlock(std::uint64_t lowerHalf);

/// One store's part of a container. Thread-safe.
class Layout {
 public:
  enum class Access : std::uint8_t { kRead, kWrite };

  /// `prefix` is empty or ends in '/'. Throws UsageError if the container cannot have objects of this class.
  Layout(std::shared_ptr<const Container> container, const std::string& prefix, const StoreSettings& settings);

  const Container& GetContainer() const { return *container_; }
  const Patience& GetPatience() const { return patience_; }
  /// The key of a blob or folder. It begins with '/', because no key may be empty.
  std::string Path(const std::string& name) const { return root_ + name; }
  /// The key of the folder that holds this blob.
  std::string FolderPath(const std::string& name) const { return Path(FolderPart(name)); }

  /// The first to write to a container records the layout in it.
  std::shared_ptr<const Object> Open(Table table, Access access);
  std::uint64_t NewGeneration();

 private:
  /// The bits that DAOS sets in the id of an object of pages.
  std::uint64_t PageBits() const;
  /// The same for the tables.
  std::uint64_t TableBits(Access access);
  /// Where the record of the layout may be. A new one goes into the first.
  std::vector<daos_obj_id_t> RecordIds() const;
  std::optional<std::uint64_t> ReadRecord(daos_obj_id_t id) const;
  int Await(Request& request) const;

  std::shared_ptr<const Container> container_;
  std::string root_;
  std::string objectClass_;
  Patience patience_;
  std::mutex mutex_;  ///< Guards recordedBits_.
  std::optional<std::uint64_t> recordedBits_;
};

}  // namespace sheaf::daos
