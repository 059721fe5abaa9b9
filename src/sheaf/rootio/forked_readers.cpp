#include "sheaf/rootio/forked_readers.hpp"

#include <ROOT/RClusterPool.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RPageStorage.hxx>
#include <map>

#include "sheaf/base/per_process.hpp"

namespace sheaf::rootio {

using ROOT::Internal::RPageSource;

namespace {

// An explicit instantiation may name a private member.
RPageSource* PageSourceOf(ROOT::RNTupleReader& reader);
template <auto kMember>
struct PageSourceMember {
  friend RPageSource* PageSourceOf(ROOT::RNTupleReader& reader) { return (reader.*kMember).get(); }
};
template struct PageSourceMember<&ROOT::RNTupleReader::fSource>;

thread_local const ReaderOfFile* latestFile = nullptr;

/// Guarded by ForkSafeMutex. Never destroyed, as readers may be until the very end.
std::map<const ReaderOfFile*, RPageSource*>& ForkedSources() {
  static auto* sources = new std::map<const ReaderOfFile*, RPageSource*>;
  return *sources;
}

template <typename Base>
struct WithClusterPool : Base {
  /// The old pool cannot be destroyed without its thread. The new one starts its own when it is first asked.
  static void Renew(Base& source) {
    if constexpr (requires { &WithClusterPool::fClusterPool; }) {
      std::construct_at(&(source.*&WithClusterPool::fClusterPool), source);
    }
  }
};

}  // namespace

ReaderOfFile::ReaderOfFile() { latestFile = this; }

ReaderOfFile::~ReaderOfFile() {
  if (latestFile == this) latestFile = nullptr;
  const std::scoped_lock lock(ForkSafeMutex());
  ForkedSources().erase(this);
}

void KeepReadingAfterFork(ROOT::RNTupleReader& reader) {
  [[maybe_unused]] static const int kStatus = pthread_atfork(nullptr, nullptr, [] {
    for (const auto& [file, source] : ForkedSources()) WithClusterPool<RPageSource>::Renew(*source);
  });
  const std::scoped_lock lock(ForkSafeMutex());
  if (latestFile != nullptr) ForkedSources()[latestFile] = PageSourceOf(reader);
}

}  // namespace sheaf::rootio
