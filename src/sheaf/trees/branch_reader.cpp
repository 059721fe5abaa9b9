#include "sheaf/trees/branch_reader.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/base/per_process.hpp"
#include "sheaf/base/stop.hpp"

namespace sheaf::trees {
namespace {

/// Of a batch's columns, so that they stay in the processor's cache.
constexpr std::uint64_t kBatchSize = 96 * kKiB;

/// The basket of an entry, or the end.
auto PlaceOf(const Branch& branch, std::uint64_t entry) {
  return std::ranges::upper_bound(branch.baskets, entry, {}, &BasketPlace::last);
}

void RequireEnd(const Cursor& in) {
  if (in.Left() > 0) Cursor::ThrowMisfit();
}

/// Some entries of a basket, of which the first is entry `index` of its batch.
struct Piece {
  const Basket* basket;
  std::size_t from;
  std::size_t to;
  std::size_t index;
};

/// Turns the starts of entries into offsets of their items. Returns whether all fit.
template <typename Divide>
bool ToOffsets(const Piece& piece, std::size_t itemSize, Column& sizes, const Divide& divide) {
  const Basket& basket = *piece.basket;
  if (sizes.Count() == 0) sizes.Add<std::uint64_t>(0);
  const std::uint64_t before = sizes.Offsets().back();
  const std::size_t count = piece.to - piece.from;
  auto* __restrict offsets = reinterpret_cast<std::uint64_t*>(sizes.Extend(count));
  const auto first = static_cast<std::uint32_t>(basket.StartOf(piece.from));
  const char* starts = &basket.starts[4 * piece.from];
  std::uint32_t misfits = 0;
  const auto add = [&](std::size_t i, std::uint32_t end) {
    const std::uint32_t items = divide(end - first);
    misfits |= static_cast<std::uint32_t>(end < LoadBigEndian<std::uint32_t>(starts + (4 * i))) |
               ((end - first) ^ (items * static_cast<std::uint32_t>(itemSize)));
    offsets[i] = before + items;
  };
  for (std::size_t i = 0; i + 1 < count; ++i) add(i, LoadBigEndian<std::uint32_t>(starts + (4 * (i + 1))));
  add(count - 1, basket.StartOf(piece.to));
  return misfits == 0;
}

void DecodeArrays(const Stream& stream, const Piece& piece, Cursor& in) {
  if (!piece.basket->HasStarts()) throw Error("a basket does not tell where its entries start");
  piece.basket->Select(in, piece.from, piece.to);
  const std::size_t size = stream.storedSize;
  const int shift = std::countr_zero(size);
  const bool fits = std::has_single_bit(size) && shift < 32
                        ? ToOffsets(
                              piece, size, *stream.sizes, [shift](std::uint32_t bytes) { return bytes >> shift; })
                        : ToOffsets(piece, size, *stream.sizes, [size](std::uint32_t bytes) { return bytes / size; });
  if (!fits) Cursor::ThrowMisfit();
  stream.read(in, in.Left() / size);
}

/// `next` is where the piece starts in a basket that does not tell.
void DecodePiece(const Stream& stream, const Piece& piece, std::size_t& next) {
  const Basket& basket = *piece.basket;
  Cursor in(basket.data, basket.origin);
  if (stream.kind == Stream::Kind::kArrays) {
    DecodeArrays(stream, piece, in);
    return;
  }
  const bool holdsItems = stream.kind == Stream::Kind::kItems;
  const auto valuesIn = [&](std::size_t from, std::size_t to) -> std::size_t {
    if (!holdsItems) return to - from;
    const auto offsets = stream.sizes->Offsets().subspan(piece.index);
    return offsets[to - piece.from] - offsets[from - piece.from];
  };
  if (stream.storedSize > 0 && (!holdsItems || basket.HasStarts())) {
    basket.Select(in, piece.from, piece.to);
    stream.read(in, valuesIn(piece.from, piece.to));
    RequireEnd(in);
    return;
  }
  if (!basket.HasStarts()) in.Confine(piece.from == 0 ? basket.origin : next, basket.origin + basket.data.size());
  for (std::size_t entry = piece.from; entry < piece.to; ++entry) {
    const std::size_t values = valuesIn(entry, entry + 1);
    if (values == 0) continue;  // ROOT may have stored an empty frame.
    if (basket.HasStarts()) basket.Select(in, entry, entry + 1);
    stream.read(in, values);
    if (basket.HasStarts() || entry + 1 == basket.entries) RequireEnd(in);
  }
  next = in.Position();
}

}  // namespace

std::optional<Findings> SharedTree::Recall(const Branch& top) const {
  const std::scoped_lock lock(ForkSafeMutex());
  const auto found = findings_.find(&top);
  return found == findings_.end() ? std::nullopt : std::optional(found->second);
}

void SharedTree::Remember(const Branch& top, const Findings& findings) const {
  const std::scoped_lock lock(ForkSafeMutex());
  findings_.emplace(&top, findings);
}

BranchReader::BranchReader(const SharedTree& tree, const Branch& top, BasketLoader& loader)
    : tree_(&tree), top_(&top), loader_(&loader) {
  if (auto known = tree.Recall(top)) {
    *findings_ = std::move(*known);
    isProbed_ = true;
  }
  MakePlan();
}

void BranchReader::MakePlan() {
  plan_ = std::make_unique<BranchPlan>(tree_->GetTree(), *top_, tree_->GetClasses(), *findings_);
  Rewind();
}

bool BranchReader::ProbeOnce() {
  const int before = findings_->count;
  for (std::uint64_t first = 0;;) {
    try {
      last_ = plan_->GetObjects().IsOpen() ? Entries() : 1;
      first = first < last_ ? FindStart(first) : 0;
      Announce(first, last_);
      next_ = first;
      DecodeBatches(first, last_, ThrowIfStopped);
      Rewind();
      return findings_->count == before;
    } catch (const Unforeseen& news) {
      if (!news.AddTo(*findings_)) throw;
    }
    first = next_;
    MakePlan();
  }
}

void BranchReader::Probe() {
  while (!ProbeOnce()) {
  }
  tree_->Remember(*top_, *findings_);
}

void BranchReader::Rewind() {
  positions_.clear();
  positions_.resize(Streams().size());
  for (Column& column : plan_->Columns()) column.Free();
  next_ = 0;
}

void BranchReader::Announce(std::uint64_t first, std::uint64_t last) {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    const Branch& branch = *Streams()[i].branch;
    std::uint64_t& announced = positions_[i].announced;
    for (auto place = PlaceOf(branch, std::max(first, announced)); place != branch.baskets.end() && place->first < last;
         ++place) {
      loader_->Announce(*place);
      announced = place->last;
    }
  }
}

void BranchReader::Load(std::size_t stream, std::uint64_t entry) {
  Position& position = positions_[stream];
  if (position.place != nullptr && position.place->first <= entry && entry < position.place->last) return;
  const BasketPlace& place = *PlaceOf(*Streams()[stream].branch, entry);
  position.place = nullptr;
  position.basket = loader_->Load(place, place.last <= last_);
  position.place = &place;
}

std::uint64_t BranchReader::FindStart(std::uint64_t entry) const {
  for (std::uint64_t later = entry + 1; entry < later;) {
    later = entry;
    for (const Stream& stream : Streams()) {
      const bool isFixed = stream.kind == Stream::Kind::kValues && stream.storedSize > 0;
      if (!isFixed && !stream.branch->storesStarts) entry = PlaceOf(*stream.branch, entry)->first;
    }
  }
  return entry;
}

void BranchReader::DecodeStream(std::size_t stream, std::uint64_t first, std::uint64_t last) {
  Position& position = positions_[stream];
  for (std::uint64_t next = first; next < last;) {
    Load(stream, next);
    const BasketPlace& place = *position.place;
    const std::uint64_t end = std::min(last, place.last);
    // Without a counter or starts, only the bytes limit the entries.
    if (stream == 0 && !position.basket.HasStarts() && position.basket.data.size() < position.basket.entries) {
      Cursor::ThrowMisfit();
    }
    const Piece piece{
        .basket = &position.basket, .from = next - place.first, .to = end - place.first, .index = next - first};
    DecodePiece(Streams()[stream], piece, position.next);
    next = end;
    if (end < place.last) break;
    position.place = nullptr;
    position.next = 0;
    loader_->Release(std::exchange(position.basket, {}));
  }
}

std::uint64_t BranchReader::DecodeBatches(std::uint64_t first, std::uint64_t last, const std::function<void()>& take) {
  std::uint64_t all = 0;
  while (first < last) {
    const std::uint64_t end = std::min(last, first + batch_);
    for (std::size_t stream = 0; stream < positions_.size(); ++stream) DecodeStream(stream, first, end);
    take();
    std::uint64_t bytes = 0;
    for (Column& column : plan_->Columns()) {
      bytes += column.View().size();
      column.Clear();
    }
    batch_ = std::clamp<std::uint64_t>((end - first) * kBatchSize / (bytes + 1), 1, std::min(16 * batch_, kBatchSize));
    all += bytes;
    next_ = first = end;
  }
  return all;
}

std::uint64_t BranchReader::Decode(std::uint64_t first, std::uint64_t last, const std::function<void()>& take) {
  try {
    last_ = last;
    if (next_ != first) DecodeBatches(FindStart(first), first, [] {});
    const std::uint64_t bytes = DecodeBatches(first, last, take);
    for (Column& column : plan_->Columns()) column.Free();
    return bytes;
  } catch (const Error& error) {
    throw Error(Format("entries {} to {} of branch '{}': {}", first, last - 1, top_->name, error.what()));
  }
}

}  // namespace sheaf::trees
