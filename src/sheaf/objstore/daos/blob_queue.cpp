#include "sheaf/objstore/daos/blob_queue.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>

#include "sheaf/objstore/request_limit.hpp"

namespace sheaf::daos {
namespace {

/// The value of a key that only has to exist. An empty one would remove the key.
constexpr const char* kPresent = "1";

ByteView View(std::span<char> memory) { return {memory.data(), memory.size()}; }

/// Returns the size of the value.
std::uint64_t Gather(Request& request, Key akey, const std::vector<ByteView>& pieces) {
  request.AddArray(std::move(akey));
  std::uint64_t size = 0;
  for (const ByteView piece : pieces) {
    request.AddExtent(size, piece);
    size += piece.size();
  }
  return size;
}

std::uint64_t End(const Get& get) { return get.parts.empty() ? 0 : get.parts.back().End(); }

/// Sets one attribute key for each that is listed under a distribution key.
void SetKeys(EventQueue& events, const std::shared_ptr<const Object>& table, const std::map<Key, std::set<Key>>& keys) {
  std::vector<Request> requests;
  for (const auto& [dkey, akeys] : keys) {
    std::size_t count = 0;
    for (const Key& akey : akeys) {
      if (count++ % kMostValues == 0) requests.emplace_back(Request::Kind::kUpdate, table, dkey);
      requests.back().AddSingle(akey, kPresent);
    }
  }
  events.Run(requests.size(), [&](std::size_t i) { return std::move(requests[i]); });
}

}  // namespace

void KnownMarks::DropKnown(Marks& marks) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(marks, [&](const auto& mark) { return marks_.contains(mark); });
}

void KnownMarks::Add(const Marks& marks) {
  constexpr std::size_t kMostKept = 4096;
  const std::scoped_lock lock(mutex_);
  if (marks_.size() > kMostKept) marks_.clear();
  marks_.insert(marks.begin(), marks.end());
}

void KnownMarks::Forget() {
  const std::scoped_lock lock(mutex_);
  marks_.clear();
}

void BlobQueue::Write(std::span<const Put> puts) {
  Mark(puts);
  Index(puts);
  events_.Run(puts.size(), [&](std::size_t i) { return Update(puts[i]); });
}

void BlobQueue::Read(std::span<Get> gets) {
  ReadBounded(gets, [this](std::span<Get> bounded) {
    events_.Run(bounded.size(), [&](std::size_t i) -> std::optional<Request> {
      bounded[i].isMissing = true;
      return bounded[i].id.at ? FetchKeyed(bounded[i]) : FetchNamed(bounded[i]);
    });
  });
}

void BlobQueue::Mark(std::span<const Put> puts) {
  KnownMarks::Marks marks;
  for (const Put& put : puts) {
    if (put.id.at) marks.emplace(put.id.at->generation, MarkedBlock(PageObject(*put.id.at).lo).offset);
  }
  marks_->DropKnown(marks);
  if (marks.empty()) return;

  std::map<Key, std::set<Key>> keys;
  for (const auto& [generation, start] : marks)
    keys[Encoder().U64(generation).Take()].emplace(Encoder().U64(start).Take());
  SetKeys(events_, layout_->Open(Table::kMarks, Layout::Access::kWrite), keys);
  marks_->Add(marks);
}

void BlobQueue::Index(std::span<const Put> puts) {
  std::map<Key, std::set<Key>> keys;
  for (const Put& put : puts) {
    if (put.isCached && !put.id.at) keys[layout_->FolderPath(put.id.name)].emplace(layout_->Path(put.id.name));
  }
  if (!keys.empty()) SetKeys(events_, layout_->Open(Table::kFolders, Layout::Access::kWrite), keys);
}

Request BlobQueue::Update(const Put& put) {
  if (const std::optional<Coordinates>& at = put.id.at) {
    Request request(Request::Kind::kUpdate, OpenPages(*at), at->dkey);
    for (std::size_t i = 0; i < put.values.size(); ++i) Gather(request, at->akey + i, put.values[i]);
    return request;
  }
  // The array may keep the end of a longer blob that this one replaces. The size hides it.
  Request request(Request::Kind::kUpdate, OpenBlobs(Layout::Access::kWrite), layout_->Path(put.id.name));
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  const BlobStatus status{.size = Gather(request, kBytesKey, put.values.at(0)),
                          .modified = static_cast<std::uint64_t>(now.count())};
  request.AddSingle(kStatusKey, status.Encode());
  return request;
}

std::optional<Request> BlobQueue::FetchKeyed(Get& get) {
  const Coordinates& at = *get.id.at;
  const std::uint64_t size = std::accumulate(get.valueSizes.begin(), get.valueSizes.end(), std::uint64_t{0});
  if (End(get) > size || !IsGeneration(at.generation)) return std::nullopt;

  Request request(Request::Kind::kFetch, OpenPages(at), at.dkey);
  request.onSuccess = [&get](const Request& done) { get.isMissing = !done.FoundAll(); };
  if (get.parts.empty()) request.AddArray(at.akey).AddExtent(0, {&unwanted_, 1});

  Span value;             // Where the value that was added last lies in the blob.
  std::size_t count = 0;  // Of the values up to that one.
  for (ReadPart rest : get.parts) {
    while (!rest.to.empty()) {
      if (rest.offset >= value.End()) {
        while (rest.offset >= value.End()) value = {.offset = value.End(), .length = get.valueSizes[count++]};
        request.AddArray(at.akey + count - 1);
      }
      const std::uint64_t length = std::min(rest.End(), value.End()) - rest.offset;
      request.AddExtent(rest.offset - value.offset, View(rest.to.first(length)));
      rest = {.offset = rest.offset + length, .to = rest.to.subspan(length)};
    }
  }
  return request;
}

Request BlobQueue::FetchNamed(Get& get) {
  Request request(Request::Kind::kFetch, OpenBlobs(Layout::Access::kRead), layout_->Path(get.id.name));
  request.AddSingle(kStatusKey, Bytes(BlobStatus::kStoredSize, '\0'));
  if (!get.parts.empty()) request.AddArray(kBytesKey);
  for (const ReadPart& part : get.parts) request.AddExtent(part.offset, View(part.to));
  request.onSuccess = [&get](const Request& done) {
    get.isMissing = !done.FoundAll() || BlobStatus::Decode(done.Single(0)).size < End(get);
  };
  return request;
}

std::shared_ptr<const Object> BlobQueue::OpenPages(const Coordinates& at) {
  const daos_obj_id_t id = PageObject(at);
  std::shared_ptr<const Object> object = pages_.lock();
  if (!object || !object->Is(id)) pages_ = object = std::make_shared<Object>(layout_->GetContainer(), id);
  return object;
}

std::shared_ptr<const Object> BlobQueue::OpenBlobs(Layout::Access access) {
  std::shared_ptr<const Object> object = blobs_.lock();
  if (!object) blobs_ = object = layout_->Open(Table::kBlobs, access);
  return object;
}

}  // namespace sheaf::daos
