#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/base/error.hpp"
#include "sheaf/format/attribute_sets.hpp"
#include "sheaf/read/merging.hpp"
#include "sheaf/rootio/field_tree.hpp"
#include "sheaf/rootio/model_schema.hpp"
#include "sheaf/source.hpp"

namespace sheaf {

class OpenedInput;
struct Key;

struct EntryRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;  ///< One past the end.
};

struct SourceName {
  std::string path;
  std::string dataset;

  /// Runs `step`, and says in what it throws which dataset of which file is meant.
  template <typename Step>
  auto Explain(const Step& step) const {
    try {
      return step();
    } catch (const std::exception& error) {
      throw Error("cannot read '" + dataset + "' in '" + path + "': " + Describe(error));
    }
  }
};

/// What a Source is: an RNTuple or a TTree, as pages.
class SourceBackend {
 public:
  explicit SourceBackend(SourceName name) : name_(std::move(name)) {}
  SourceBackend(const SourceBackend&) = delete;
  SourceBackend& operator=(const SourceBackend&) = delete;
  virtual ~SourceBackend() = default;

  virtual bool IsTree() const = 0;
  virtual std::uint64_t Entries() const = 0;
  virtual const std::vector<std::string>& Columns() const = 0;
  /// Without the entries and the carriers.
  virtual Outline GetOutline() const = 0;
  /// Of the first page that Feed passes on, unless it makes its pages itself.
  virtual std::optional<std::uint32_t> StoredCompression() const { return std::nullopt; }

  Schema MakeSchema(const std::string& name, const rootio::FillSettings& settings) const;
  /// Throws UsageError unless the range lies inside the dataset.
  void CheckRange(EntryRange range) const;
  /// Hands `receiver` whole clusters of the schema that MakeSchema gives.
  void Feed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver, const Progress& progress);
  /// Where Feed starts, if it is asked to start at `entry`.
  virtual std::uint64_t FirstFed(std::uint64_t entry) const { return entry; }
  /// Null if it has none.
  virtual const AttributeSets* Attributes() { return nullptr; }
  ReadResult Read(EntryRange range, const Progress& progress);

  void Reshape(Reshaping reshaping) { reshaping_ = std::move(reshaping); }
  const Reshaping& GetReshaping() const { return reshaping_; }
  /// The fields that a copy takes from MakeSchema's `header`, under their new names, with the columns that Feed gives.
  rootio::FieldTree ShapeFields(ByteView header, std::uint32_t compression) const;
  /// The schema of a dataset that is made for this source.
  Schema MakeCopySchema(const std::string& name, const rootio::FillSettings& settings) const;

 protected:
  const SourceName& Name() const { return name_; }
  /// `progress` is always set here, and errors need not name the source.
  virtual Schema DoMakeSchema(const std::string& name, const rootio::FillSettings& settings) const = 0;
  virtual void DoFeed(EntryRange range, const rootio::FillSettings& settings, PageReceiver& receiver,
                      const Progress& progress) = 0;
  virtual ReadResult DoRead(EntryRange range, const Progress& progress) = 0;

 private:
  SourceName name_;
  Reshaping reshaping_;
};

/// The names that `patterns` select, in the order of the patterns. Throws for a pattern that selects none,
/// unless it is empty.
std::vector<std::string> SelectColumns(const std::vector<std::string>& names, const std::vector<std::string>& patterns);

std::unique_ptr<SourceBackend> OpenNTuple(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& anchor,
                                          const std::vector<std::string>& patterns);
std::unique_ptr<SourceBackend> OpenTree(const SourceName& name, std::shared_ptr<OpenedInput> input, const Key& key,
                                        const std::vector<std::string>& patterns);

}  // namespace sheaf
