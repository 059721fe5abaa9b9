#include "sheaf/tools/store_recovery.hpp"

#include <algorithm>
#include <filesystem>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/shared_scan.hpp"
#include "sheaf/objstore/presence.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/virtual_file.hpp"
#include "sheaf/tools/findings.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {

StoreRemains::StoreRemains(const std::string& url, bool mayReplace, Warn warn)
    : url_(GenerationUrl::Parse(url)),
      mayReplace_(mayReplace),
      warn_(std::move(warn)),
      store_(OpenStore(url_.dataset)),
      queue_(store_->OpenQueue()) {
  Choose();
  OpenFinished();
}

bool StoreRemains::IsFor(const std::string& url) const {
  if (!IsStoreUrl(url)) return false;
  CheckStoreUrl(url);
  const std::string dataset = GenerationUrl::Parse(url).dataset;
  if (SchemeOf(dataset) != SchemeOf(url_.dataset)) return false;
  std::error_code ignored;
  return AddressOf(dataset) == AddressOf(url_.dataset) ||
         (FindStore(SchemeOf(url))->isFolder &&
          std::filesystem::equivalent(AddressOf(dataset), AddressOf(url_.dataset), ignored));
}

void StoreRemains::Choose() {
  std::vector<std::uint64_t> writes =
      url_.generation ? std::vector{*url_.generation} : FindDatasets(*store_)[""].LatestFirst();
  std::erase_if(writes, [&](std::uint64_t generation) { return !IsGenerationIntact(*queue_, generation); });
  if (writes.empty()) throw Error("nothing was written there; 'sheaf store list' shows what is below a URL");
  const std::optional<StoreAnchor> anchor = ReadReplacedAnchor(*queue_);
  const auto isPublished = [&](std::uint64_t generation) { return anchor && anchor->generation == generation; };
  // A recovery that is repeated must not turn to what an earlier job left, and replace its own result by that.
  if (anchor && anchor->edition == 0 && !mayReplace_ && writes.size() > 1) std::erase_if(writes, isPublished);

  const auto chosen = std::ranges::find_if(writes, [&](std::uint64_t generation) { return Load(generation); });
  if (chosen == writes.end()) {
    throw Error(found_.extents.empty() && found_.damaged == 0
                    ? "it holds no record, as its job wrote nothing or ran with sheaf 0.1.0"
                    : "it holds no complete cluster, so nothing can be recovered");
  }
  if (isPublished(generation_) && anchor->edition == 0)
    warn_("its latest job has committed; this is the dataset itself");
  for (const std::uint64_t other : writes) {
    if (other == generation_ || isPublished(other)) continue;
    warn_(Format("another job left '{}', for 'sheaf recover' or 'sheaf store remove'",
                 GenerationUrl{.dataset = url_.dataset, .generation = other}.Text()));
  }
}

bool StoreRemains::Load(std::uint64_t generation) {
  generation_ = generation;
  if (IsBeingWritten(*queue_, generation, warn_)) {
    throw Error(Format("a job is still writing '{}'; wait for it to end",
                       GenerationUrl{.dataset = url_.dataset, .generation = generation}.Text()));
  }
  // Before the records are listed, or the last ones of a commit could be missed.
  committed_ = ReadReplacedAnchor(*queue_, CommittedAnchorName(generation));
  found_ = FindStoredExtents(*store_, *queue_, generation);
  return std::ranges::any_of(found_.extents, [](const StoredExtent& one) { return one.record.content.entries > 0; });
}

void StoreRemains::OpenFinished() {
  try {
    if (committed_) finished_ = OpenRemains(url_.dataset, {}, {.anchor = *committed_, .metadata = {}});
  } catch (const IoError&) {
    throw;
  } catch (const Error& error) {
    warn_(Format("{}, so any objects beside its RNTuples are lost", error.what()));
  }
}

Head StoreRemains::MakeHead() const {
  Head head;
  head.name = StoredFileName(url_.dataset);
  for (const StoredExtent& extent : found_.extents) {
    head.uuid = extent.record.file;
    if (extent.record.content.entries > 0) head.compression = extent.record.content.compression;
  }
  head.length = EncodeHead(head).size();
  return head;
}

std::shared_ptr<const ByteSource> StoreRemains::AsFile() const {
  if (finished_) return finished_;
  Assembly partial(MakeHead(), found_.extents);
  for (const StoredExtent& extent : found_.extents) partial.Append(extent);
  return OpenRemains(url_.dataset, {}, partial.TakeImage(generation_));
}

Recovery StoreRemains::FinishInPlace(int threads) {
  ReplacedAnchor();  // Now, not after all has been read.
  const Head head = MakeHead();
  Assembly partial(head, found_.extents);
  std::map<std::uint64_t, const StoredExtent*> extentAt;
  for (const StoredExtent& extent : found_.extents) extentAt[partial.Append(extent).offset] = &extent;
  const ScannedShare scanned = ScanShare(
      {.source = OpenRemains(url_.dataset, {}, partial.TakeImage(generation_)), .threads = threads}, head.uuid);

  Assembly intact(head, found_.extents);
  Catalog catalog;
  std::uint64_t lost = found_.damaged + found_.extents.size();
  for (const Record& record : scanned.records) {
    if (!catalog.Knows(record)) continue;
    catalog.Add(intact.Append(*extentAt.at(record.offset)));
    --lost;
  }
  if (catalog.Datasets().empty()) throw Error("it holds no intact schema, so nothing can be recovered");
  if (finished_ && lost > 0) throw Error("it was complete and is damaged; save what is intact under another name");
  catalog.Seal(head.length, warn_);
  intact.Finish(catalog, url_.dataset, {}, generation_);

  Recovery recovery{.summary = Summarize(catalog, intact.GetHead()), .damagedClusters = lost};
  ReportRecovered(catalog, recovery);
  WarnOfFilled(recovery.summary, warn_);
  if (finished_) {  // It has the objects too.
    recovery.summary.fileBytes = committed_->fileSize;
    SwitchTo(*committed_);
  } else {
    const StoreImage image = intact.TakeImage(generation_, RandomNumber() | 1U);
    WriteMetadata(*queue_, image);
    SwitchTo(image.anchor);
  }
  return recovery;
}

std::optional<StoreAnchor> StoreRemains::ReplacedAnchor() const {
  const std::optional<StoreAnchor> anchor = ReadReplacedAnchor(*queue_);
  if (anchor && anchor->generation != generation_ && !mayReplace_) {
    throw Error(Format("'{}' holds a dataset of another job; name another output, or give --replace", url_.dataset));
  }
  return anchor;
}

void StoreRemains::SwitchTo(StoreAnchor anchor) {
  if (!IsGenerationIntact(*queue_, generation_)) throw Error("it has been removed by another process");
  const std::optional<StoreAnchor> replaced = ReplacedAnchor();
  if (replaced == anchor) return;
  WriteStoreAnchor(*queue_, anchor);
  // A commit writes this copy before its anchor. So either it is seen here, or that anchor comes after this one.
  const std::optional<StoreAnchor> committed = ReadReplacedAnchor(*queue_, CommittedAnchorName(generation_));
  const bool givesWay = committed && committed != committed_;
  if (givesWay) WriteStoreAnchor(*queue_, *committed);
  try {
    if (replaced) RemoveReplaced(*store_, *queue_, *replaced, anchor);
  } catch (const Error& error) {
    warn_(Format("what was replaced still takes space ({})", error.what()));
  }
  if (givesWay) throw Error("its job was not dead, and has committed all that it wrote");
}

}  // namespace sheaf
