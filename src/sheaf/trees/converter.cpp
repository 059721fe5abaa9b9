#include "sheaf/trees/converter.hpp"

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/columnar_schema.hpp"
#include "sheaf/trees/twin_offsets.hpp"

namespace sheaf::trees {
namespace {

/// The elements between two reports of progress, unless baskets are longer.
constexpr std::uint64_t kStepSize = 16 * kMiB;

/// Packs integers of 32 bits without gaps, the lowest bits first.
ColumnCoding CodingOfSteps(std::size_t bits) {
  const auto pack = [bits](char* to, const void* from, std::size_t count) {
    std::uint64_t waiting = 0;
    std::size_t filled = 0;
    for (const std::uint64_t step : std::span(static_cast<const std::uint32_t*>(from), count)) {
      waiting |= step << filled;
      for (filled += bits; filled >= 8; filled -= 8, waiting >>= 8U) *to++ = static_cast<char>(waiting);
    }
    if (filled > 0) *to = static_cast<char>(waiting);
  };
  return {.elementSize = sizeof(std::uint32_t), .bits = bits, .pack = pack};
}

/// A branch whose name needs no change keeps it. Any other that would clash gets underscores appended.
std::map<const Branch*, std::string> NameFields(const Tree& tree) {
  std::map<const Branch*, std::string> names;
  std::set<std::string> taken;
  for (const bool asItIs : {true, false}) {
    for (const Branch& branch : tree.branches) {
      const std::string name = FieldNameOf(branch.name);
      if (asItIs ? name != branch.name || taken.contains(name) : names.contains(&branch)) continue;
      names[&branch] = FreeName(name, [&](const std::string& one) { return taken.insert(one).second; });
    }
  }
  return names;
}

/// The plain branches that count these, and are not among them.
std::set<const Branch*> OtherCounters(const Tree& tree, const std::vector<const Branch*>& branches) {
  std::set<const Branch*> counters;
  for (const Branch* branch : branches) {
    for (const Leaf& leaf : branch->leaves) {
      const auto found = tree.branchOfLeaf.find(leaf.counter);
      if (found == tree.branchOfLeaf.end()) continue;
      const Branch& counter = *found->second;
      if (counter.kind == "TBranch" && counter.entries == tree.entries && counter.hasSoundBaskets) {
        counters.insert(&counter);
      }
    }
  }
  for (const Branch* branch : branches) counters.erase(branch);
  return counters;
}

void Pour(const Column& from, std::uint32_t to, bool holdsOffsets, TwinOffsets& twins, PageBuilder& builder) {
  if (from.Count() == 0) return;
  if (twins.IsNext(to)) {
    twins.Add(from.Offsets());
  } else if (holdsOffsets) {
    builder.AddOffsets(to, from.Offsets());
  } else {
    builder.AddValues(to, from.View().data(), from.Count());
  }
}

/// Where a step of about `wanted` entries ends. It takes whole baskets if those have at most `most` entries, as no
/// basket then has to be kept for the next.
std::uint64_t EndOfStep(const std::vector<std::uint64_t>& starts, std::uint64_t first, std::uint64_t wanted,
                        std::uint64_t most) {
  const auto beyond = std::ranges::upper_bound(starts, first + wanted);
  if (beyond != starts.begin() && *std::prev(beyond) > first) return *std::prev(beyond);
  return beyond != starts.end() && *beyond - first <= most ? *beyond : first + wanted;
}

}  // namespace

Converter::Converter(const SharedTree& shared, const ByteSource& source, const std::vector<const Branch*>& branches)
    : tree_(&shared.GetTree()), loader_(source), top_{.description = tree_->title} {
  std::vector<std::string> refusals;
  const auto attempt = [&](const Branch& branch, const auto& step) {
    try {
      step();
    } catch (const IoError&) {
      throw;
    } catch (const Error& error) {
      refusals.push_back(Format("'{}' ({})", branch.name, error.what()));
    }
  };
  std::vector<const Branch*> planned;
  for (const Branch* branch : branches) {
    attempt(*branch, [&] {
      BranchReader& reader = readers_.emplace_back(shared, *branch, loader_);
      planned.push_back(branch);
      if (reader.NeedsProbe()) reader.Announce(0, 1);
    });
  }
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    if (readers_[i].NeedsProbe()) attempt(*planned[i], [&] { readers_[i].Probe(); });
  }
  loader_.Clear();
  if (!refusals.empty()) {
    throw Error(Format("these branches cannot be converted: {}; leave them out with --drop", ListNames(refusals, 10)));
  }

  const auto names = NameFields(*tree_);
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    top_.children.push_back(readers_[i].Field());
    top_.children.back().name = names.at(branches[i]);
    outlets_.emplace_back();
    AddOutlets(readers_[i], readers_[i].Field());
  }
  // An array needs no counter here, but does in ROOT, for which a read fills and heals the cache.
  for (const Branch* counter : OtherCounters(*tree_, branches)) {
    readers_.emplace_back(shared, *counter, loader_);
    outlets_.emplace_back();
  }
}

void Converter::AddOutlets(const BranchReader& reader, const PlainField& field) {
  using enum PlainField::Kind;
  const auto add = [&](std::size_t column, bool holdsOffsets) {
    outlets_.back().push_back({.from = &reader.GetColumn(column), .to = columns_++, .holdsOffsets = holdsOffsets});
  };
  if (field.number.min < field.number.max) steppedBits_[columns_] = field.number.bits;
  if (field.kind != kRecord && field.kind != kPair && field.kind != kArray) {
    add(field.column, field.kind != kNumber && field.kind != kBitset);
  }
  if (field.kind == kString) add(field.column + 1, false);
  for (const PlainField& child : field.children) AddOutlets(reader, child);
}

std::vector<std::uint64_t> Converter::FindCommonStarts() const {
  std::optional<std::vector<std::uint64_t>> starts;
  for (const BranchReader& reader : readers_) {
    for (const Stream& stream : reader.Streams()) {
      const std::vector<BasketPlace>& baskets = stream.branch->baskets;
      if (!starts) std::ranges::transform(baskets, std::back_inserter(starts.emplace()), &BasketPlace::last);
      std::erase_if(*starts, [&](std::uint64_t start) {
        return !std::ranges::binary_search(baskets, start, {}, &BasketPlace::last);
      });
    }
  }
  return starts.value_or(std::vector{tree_->entries});
}

void Converter::Feed(std::uint64_t first, std::uint64_t last, ByteView header, const rootio::FillSettings& settings,
                     PageReceiver& receiver, const Progress& progress) {
  if (first == last) return;
  constexpr std::uint64_t kMostEmptyEntries = std::uint64_t{1} << 32U;
  if (columns_ == 0 && tree_->entries > kMostEmptyEntries) {
    throw Error(Format("it claims {} entries, and stores nothing for them", tree_->entries));
  }
  std::vector<ColumnCoding> codings = rootio::CodingsOf(header);
  for (const auto& [column, bits] : steppedBits_) codings.at(column) = CodingOfSteps(bits);
  PageBuilder builder(std::move(codings), settings, receiver);
  const auto rewind = [&] {
    for (BranchReader& reader : readers_) reader.Rewind();
    loader_.Clear();
  };
  rewind();

  std::vector<std::uint32_t> collections;
  const auto isCollection = [&](std::size_t i) {
    return i < top_.children.size() && top_.children[i].kind == PlainField::Kind::kVector;
  };
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    if (isCollection(i)) collections.push_back(outlets_[i].front().to);
  }
  TwinOffsets twins(std::move(collections), builder);
  const auto take = [&](const Outlet& outlet) { Pour(*outlet.from, outlet.to, outlet.holdsOffsets, twins, builder); };
  // Returns the bytes of their elements.
  const auto addStep = [&](std::uint64_t from, std::uint64_t to) {
    std::uint64_t bytes = 0;
    twins.BeginStep();
    for (std::size_t i = 0; i < readers_.size(); ++i) {
      bytes += readers_[i].Decode(from, to, [&] { std::ranges::for_each(outlets_[i], take); });
      if (isCollection(i)) twins.EndColumn();
    }
    return bytes;
  };

  std::vector<std::uint64_t> starts = FindCommonStarts();
  starts.erase(std::ranges::lower_bound(starts, last), starts.end());
  starts.push_back(last);
  // What all branches take in their baskets, until the first step has shown what these take.
  std::uint64_t entrySize = std::max<std::uint64_t>(1, tree_->unzippedBytes / tree_->entries);
  for (std::uint64_t announced = first; first < last;) {
    const std::uint64_t most = (builder.Room() / entrySize) + 1;
    const std::uint64_t usual = (kStepSize / entrySize) + 1;
    const std::uint64_t end = std::min(last, EndOfStep(starts, first, std::min(most, usual), most));
    if (end > announced) {
      announced = std::min(last, std::max(end, EndOfStep(starts, first, usual, usual)));
      for (BranchReader& reader : readers_) reader.Announce(first, announced);
    }
    entrySize = std::max<std::uint64_t>(1, addStep(first, end) / (end - first));
    builder.AddEntries(end - first, columns_ == 0 ? end - first : 0);  // Clusters of nothing must end too.
    if (!progress(end - std::exchange(first, end))) break;
  }
  rewind();
  builder.EndCluster();
}

}  // namespace sheaf::trees
