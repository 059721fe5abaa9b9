#include "sheaf/tools/store_recovery.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "sheaf/base/format.hpp"
#include "sheaf/base/random.hpp"
#include "sheaf/base/url.hpp"
#include "sheaf/format/gathered_records.hpp"
#include "sheaf/format/shared_lists.hpp"
#include "sheaf/format/shared_scan.hpp"
#include "sheaf/objstore/assembly.hpp"
#include "sheaf/objstore/presence.hpp"
#include "sheaf/objstore/registry.hpp"
#include "sheaf/objstore/virtual_file.hpp"
#include "sheaf/tools/findings.hpp"
#include "sheaf/write/publish.hpp"
#include "sheaf/write/store_commit.hpp"
#include "sheaf/write/summaries.hpp"

namespace sheaf {

StoreRemains::StoreRemains(const Group& group, const std::string& url, bool mayReplace, Warn warn)
    : url_(GenerationUrl::Parse(url)), mayReplace_(mayReplace), warn_(std::move(warn)) {
  const Bytes found = group.OnRoot([&] {
    Connect();
    FindWrites();
    Encoder out;
    for (const std::uint64_t generation : writes_) out.U64(generation);
    return out.Take();
  });
  bool isSeen = group.IsRoot();
  if (!isSeen) {
    for (Decoder in(found); !in.AtEnd();) writes_.push_back(in.U64());
    Failure().Catch([&] {
      Connect();
      isSeen = IsGenerationIntact(*queue_, writes_.front());
    });
  }
  isSeenByAll_ = group.Sum(isSeen ? 0 : 1) == 0;
}

void StoreRemains::Connect() {
  store_ = OpenStore(url_.dataset);
  queue_ = store_->OpenQueue();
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

void StoreRemains::FindWrites() {
  writes_ = url_.generation ? std::vector{*url_.generation} : FindDatasets(*store_)[""].LatestFirst();
  std::erase_if(writes_, [&](std::uint64_t generation) { return !IsGenerationIntact(*queue_, generation); });
  if (writes_.empty()) throw Error("nothing was written there; 'sheaf store list' shows what is below a URL");
  anchor_ = ReadReplacedAnchor(*queue_);
  // A recovery that is repeated must not turn to what an earlier job left, and replace its own result by that.
  if (anchor_ && anchor_->edition == 0 && !mayReplace_ && writes_.size() > 1) std::erase(writes_, anchor_->generation);
}

void StoreRemains::Choose(const Group& workers) {
  group_ = workers;
  if (std::ranges::none_of(writes_, [&](std::uint64_t generation) { return Load(generation); })) {
    throw Agreed<Error>(group_.Sum(found_.extents.size() + found_.damaged) == 0
                            ? "it holds no record, as its job wrote nothing or ran with sheaf 0.1.0"
                            : "it holds no complete cluster, so nothing can be recovered");
  }
  group_.Together([&] {
    if (!group_.IsRoot()) return;
    if (anchor_ && IsPublished(generation_) && anchor_->edition == 0) {
      warn_("its latest job has committed; this is the dataset itself");
    }
    for (const std::uint64_t other : writes_) {
      if (other == generation_ || IsPublished(other)) continue;
      warn_(Format("another job left '{}', for 'sheaf recover' or 'sheaf store remove'",
                   GenerationUrl{.dataset = url_.dataset, .generation = other}.Text()));
    }
    OpenFinished();
  });
}

bool StoreRemains::Load(std::uint64_t generation) {
  generation_ = generation;
  group_.Together([&] {
    if (!group_.IsRoot()) return;
    if (IsBeingWritten(*queue_, generation, warn_)) {
      throw Error(Format("a job is still writing '{}'; wait for it to end",
                         GenerationUrl{.dataset = url_.dataset, .generation = generation}.Text()));
    }
    // Before the records are listed, or the last ones of a commit could be missed.
    committed_ = ReadReplacedAnchor(*queue_, CommittedAnchorName(generation));
  });
  found_ = FindStoredExtents(group_, *store_, *queue_, generation);

  // The last cluster of all says what the head does.
  const Record* last = nullptr;
  for (const StoredExtent& extent : found_.extents) {
    if (extent.record.content.entries > 0) last = &extent.record;
  }
  const auto teller = static_cast<int>(group_.Max(last != nullptr ? group_.Rank() : -1));
  if (teller < 0) return false;
  Encoder own;
  if (last != nullptr) own.U32(last->content.compression).Raw({last->file.data(), last->file.size()});
  const Bytes told = group_.Broadcast(own.Take(), teller);
  Decoder in(told);
  head_.name = StoredFileName(url_.dataset);
  head_.compression = in.U32();
  std::ranges::copy(in.Raw(head_.uuid.size()), head_.uuid.begin());
  head_.length = EncodeHead(head_).size();
  return true;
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

std::shared_ptr<const ByteSource> StoreRemains::AsFile() const {
  if (finished_) return finished_;
  return OpenRemains(url_.dataset, {}, Assemble(head_, generation_, found_.extents).image);
}

void StoreRemains::DropDamaged(int threads) {
  // A few at a time, as their records take three times the memory in a file.
  constexpr std::uint64_t kItemsForAThread = 100'000;
  std::vector<StoredExtent> all = std::exchange(found_.extents, {});
  for (std::span rest(all); !rest.empty();) {
    std::size_t count = 0;
    for (std::uint64_t items = 0; count < rest.size() && items < threads * kItemsForAThread; ++count) {
      items += rest[count].record.listItems;
    }
    auto [image, offsets] = Assemble(head_, generation_, rest.first(count));
    const SharedInput input{.source = OpenRemains(url_.dataset, {}, std::move(image)), .threads = threads};
    const std::vector<Record> intact = ScanShare(input, head_.uuid).records;
    for (std::size_t i = 0; i < count; ++i) {
      if (std::ranges::binary_search(intact, offsets[i], {}, &Record::offset)) {
        found_.extents.push_back(std::move(rest[i]));
      } else {
        ++found_.damaged;
      }
    }
    rest = rest.subspan(count);
  }
}

void StoreRemains::DropOrphans() {
  // For each schema, the first rank that has it, and its place among that rank's extents.
  using Pair = std::array<std::uint64_t, 2>;
  std::map<Pair, Pair> firsts;
  const auto encode = [&] {
    Encoder out;
    for (const auto& [id, place] : firsts) out.U64(id[0]).U64(id[1]).U64(place[0]).U64(place[1]);
    return out.Take();
  };
  const auto decode = [&](ByteView bytes) {
    for (Decoder in(bytes); !in.AtEnd();) {
      const Pair id{in.U64(), in.U64()};
      firsts.emplace(id, Pair{in.U64(), in.U64()});
    }
  };
  const std::uint64_t rank = group_.Rank();
  std::vector<StoredExtent> all = std::exchange(found_.extents, {});
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Record& record = all[i].record;
    if (record.kind == RecordKind::kSchema) firsts.emplace(Pair{record.dataset, record.schemaHash}, Pair{rank, i});
  }
  group_.Fold(decode, encode);
  const Bytes agreed = group_.Broadcast(encode());
  if (agreed.empty()) throw Agreed<Error>("it holds no intact schema, so nothing can be recovered");
  firsts.clear();
  decode(agreed);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto first = firsts.find({all[i].record.dataset, all[i].record.schemaHash});
    if (first != firsts.end() && first->second <= Pair{rank, i}) {
      found_.extents.push_back(std::move(all[i]));
    } else {
      ++found_.damaged;
    }
  }
}

Recovery StoreRemains::FinishInPlace(int threads) {
  // The edition is 0 if the commit's metadata stay, which have the objects too. Those made here are then only counted.
  const std::uint64_t edition = Decoder(group_.OnRoot([&] {
                                  ReplacedAnchor();  // Now, not after all has been read.
                                  return Encoder().U64(finished_ ? 0 : RandomNumber() | 1U).Take();
                                })).U64();
  group_.Together([&] { DropDamaged(threads); });
  DropOrphans();
  const std::uint64_t lost = group_.Sum(found_.damaged);
  if (edition == 0 && lost > 0) {
    throw Agreed<Error>("it was complete and is damaged; save what is intact under another name");
  }

  StoreCommit commit(group_, url_.dataset, {}, head_, {.generation = generation_, .edition = edition},
                     [&](std::span<const Put> puts) {
                       if (edition != 0) queue_->Write(puts);
                     });
  Failure failure;
  failure.Catch([&] {
    for (auto& [record, blobs] : std::exchange(found_.extents, {}))
      commit.Note(std::move(record), std::exchange(blobs, {}));
  });
  std::vector<Record> own = commit.Finish(failure);
  group_.Together([&] { failure.ThrowIfSet(); });
  const bool sharesLists = IsWorthSharing(group_, own);
  std::vector<Record> gathered = GatherRecords(group_, own, !sharesLists);
  Catalog catalog;
  group_.Together([&] {
    catalog.Add(std::move(gathered));
    catalog.Seal(head_.length, warn_);
  });
  if (sharesLists) commit.WriteLists(catalog, own);

  Recovery recovery;
  group_.Together([&] {
    if (!group_.IsRoot()) return;
    const StoreAnchor made = commit.End(catalog);
    const StoreAnchor anchor = finished_ ? committed_.value() : made;
    recovery.summary = Summarize(catalog, commit.GetHead());
    recovery.summary.fileBytes = anchor.fileSize;
    recovery.damagedClusters = lost;
    ReportRecovered(catalog, recovery);
    WarnOfFilled(recovery.summary, warn_);
    SwitchTo(anchor);
  });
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
