#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/base/pages.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf {

using Uuid = std::array<char, 16>;

constexpr ByteView kRecordMagic = "SHEAFREC";
constexpr std::uint16_t kRecordVersion = 2;
/// Magic, version, kind, size, file UUID and own offset: the part that no later version may change.
constexpr std::size_t kRecordPrefixSize = 40;
constexpr std::uint64_t kMaxRecordSize = 512 * kMiB;

enum class RecordKind : std::uint8_t {
  kSchema = 1,
  kCluster = 2,
  kAttributes = 3,  ///< Those that a writer was given after its last cluster.
  kDone = 4,        ///< Ends a task.
  kOutcome = 5,     ///< Says which tasks a commit has kept.
};

/// What is written with every schema and cluster, so that the footer can be built from the file alone.
/// docs/format.md specifies the encoding.
struct Record {
  RecordKind kind = RecordKind::kCluster;
  Uuid file{};
  std::uint64_t offset = 0;   ///< Of the record itself.
  std::uint64_t dataset = 0;  ///< With `schemaHash`, it ties a cluster to its schema.
  std::uint64_t schemaHash = 0;
  std::uint32_t rank = 0;
  std::uint32_t writer = 0;    ///< Counts a rank's writers of this dataset.
  std::uint64_t sequence = 0;  ///< Counts a writer's clusters.
  std::optional<std::array<std::uint64_t, 2>> orderKey;
  std::uint64_t maxKeySize = 0;
  std::uint64_t payloadBytes = 0;
  std::uint64_t uncompressedBytes = 0;
  std::uint64_t paddingBytes = 0;
  std::uint64_t pagesDigest = 0;  ///< Ties the pages to the record: the sum of PageDigest over them.
  std::vector<Span> keys;         ///< The TFile keys that hold pages and record. The record is in the last.
  ClusterPages content;
  bool hasAdjoiningPages = false;  ///< Each with bytes of its own follows the last such, so the list is short.
  Bytes attachment;                ///< A schema, or the classes that the cluster's streamer fields hold.

  std::uint16_t version = kRecordVersion;  ///< That it was read in.
  std::uint64_t attempt = 0;               ///< Tells the attempts at tasks apart, and the runs of a resumed job.
  bool isOfTask = false;                   ///< It counts only if a record of the kind kDone lists it.
  std::uint64_t place = 0;                 ///< Of its task in the order of entries, once that is decided.
  std::uint64_t firstEntry = 0;            ///< Among its writer's.
  std::uint64_t covered = 0;               ///< Entries of the job's input, from the order key's first number on.
  Bytes notes;                             ///< A schema's job, as a Charter; or attributes.

  // These are not stored, and are set by Pack and GatherRecords.
  Bytes packed;                 ///< In the place of `content.columns`.
  std::uint64_t listItems = 0;  ///< Measures its part of the page list: the cluster, its columns and its pages.
  std::uint32_t holder = 0;     ///< The rank that has `packed`.
};

/// One page's share of Record::pagesDigest.
std::uint64_t PageDigest(std::uint32_t column, std::size_t pageInColumn, ByteView sealed);

/// Does not depend on any offset, so it is known before the record has a place.
std::uint64_t EncodedSize(const Record& record);
Bytes EncodeRecord(const Record& record);
/// Where a record lies that was read, in whatever version.
Span StoredSpan(const Record& record);

struct RecordPrefix {
  std::uint64_t size = 0;
  Uuid file{};
  std::uint64_t offset = 0;
};

/// Nothing unless `bytes` start like a record.
std::optional<RecordPrefix> DecodeRecordPrefix(ByteView bytes);

/// A record that is whole but of a later format. It must stop a reader, not be skipped as damage.
class NewerFormatError : public Error {
 public:
  using Error::Error;
};

/// Throws Error if the record is damaged.
Record DecodeRecord(ByteView bytes);

/// Moves every offset in the record.
void Relocate(Record& record, std::uint64_t distance);

/// An attachment is compressed.
Bytes CompressAttachment(ByteView bytes);
Bytes ExpandAttachment(ByteView attachment);

struct NamedSchema {
  std::string name;
  Schema schema;
};

Bytes EncodeSchemaAttachment(const NamedSchema& schema);
NamedSchema DecodeSchemaAttachment(ByteView attachment);
/// No types give no bytes.
Bytes EncodeTypesAttachment(const TypeSet& types);
TypeSet DecodeTypesAttachment(ByteView attachment);

}  // namespace sheaf
