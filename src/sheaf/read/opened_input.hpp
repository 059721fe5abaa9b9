#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sheaf/format/page_stream.hpp"
#include "sheaf/inputs.hpp"
#include "sheaf/trees/branch_reader.hpp"

namespace sheaf {

namespace rootio {
class SourceFile;
}

/// A ROOT file that is open. Its datasets share it, so that opening one costs nothing for each of the others.
/// Thread-safe.
class OpenedInput {
 public:
  OpenedInput(std::shared_ptr<const ByteSource> source, ReadAhead ahead);
  OpenedInput(const OpenedInput&) = delete;
  OpenedInput& operator=(const OpenedInput&) = delete;
  ~OpenedInput();

  const Container& GetContainer() const { return container_; }
  const Contents& GetContents() const { return contents_; }
  /// The newest key of an RNTuple or TTree, or null.
  const Key* FindDataset(const std::string& path) const;
  /// Its readers share it, and so its page lists. This input must outlive it.
  std::shared_ptr<const StoredDataset> OpenNTuple(const Key& anchor) const;
  /// The same for a tree.
  std::shared_ptr<const trees::SharedTree> OpenTree(const Key& key) const;
  ReadAhead GetReadAhead() const { return ahead_; }
  /// As the container's, but a cache that holds the key damaged fetches it again.
  Bytes CheckObject(const Key& listed) const;

  /// What its streamer info says.
  const trees::Classes& GetClasses() const;

  /// The same bytes as a TFile, for objects, and for one thread.
  std::unique_ptr<rootio::SourceFile> TakeRootFile();
  /// For one that holds no object any more.
  void PutBack(std::unique_ptr<rootio::SourceFile> file);

 private:
  bool IsTree(const std::string& className) const;

  Container container_;
  ReadAhead ahead_;
  Contents contents_;
  SharedLoads<Span, StoredDataset> ntuples_{true};  ///< By their anchors.
  std::map<std::string, const Key*> datasets_;
  mutable std::mutex classesMutex_;
  mutable std::optional<trees::Classes> classes_;
  SharedLoads<Span, trees::SharedTree> trees_{true};
  std::vector<std::unique_ptr<rootio::SourceFile>> idle_;  ///< Guarded by ForkSafeMutex.
};

}  // namespace sheaf
