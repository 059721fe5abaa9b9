#include "sheaf/merge/recoder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sheaf/base/format.hpp"
#include "sheaf/rootio/compression.hpp"

namespace sheaf::merge {
namespace {

[[noreturn]] void ThrowMismatch(const std::string& source, const std::string& dataset) {
  throw UsageError(Format("the source has {} where the dataset has {}", source, dataset));
}

/// The representation of `to` that is the same as `own`, or else the first that holds its values.
std::size_t ChooseRepresentation(const FieldTree& from, const Representation& own, const FieldTree& to,
                                 const std::string& path) {
  for (const bool mustBeSame : {true, false}) {
    const auto fits = [&](const rootio::TreeColumn& target, const rootio::TreeColumn& source) {
      return mustBeSame ? target.encoding == source.encoding : Holds(target.encoding, source.encoding, from);
    };
    for (std::size_t index = 0; index < to.representations.size(); ++index) {
      if (std::ranges::equal(to.representations[index], own, fits)) return index;
    }
  }
  ThrowMismatch(Format("{} as {}", ShowField(from, path), own.back().encoding.Describe()),
                Format("it as {}, which would change its values", to.representations.at(0).back().encoding.Describe()));
}

std::size_t PackedSizeOf(const Encoding& encoding, std::size_t elements) {
  return ((elements * encoding.bits) + 7) / 8;
}

}  // namespace

Recoder::Recoder(const FieldTree& from, std::size_t columns, const FieldTree& to, PageReceiver& receiver)
    : receiver_(&receiver), routes_(columns) {
  MatchChildren(from, to, "");
}

void Recoder::MatchChildren(const FieldTree& from, const FieldTree& to, const std::string& path) {
  auto unmatched = ChildrenByName(from);
  for (const FieldTree& child : to.children) {
    const auto twin = unmatched.extract(child.name);
    if (!twin) ThrowMismatch("nothing more", ShowField(child, PathBelow(path, child)));
    Match(*twin.mapped(), child, PathBelow(path, child));
  }
  if (path.empty() && !unmatched.empty()) {
    for (const std::string& carrier : FindCarriers(from)) unmatched.erase(carrier);
  }
  if (unmatched.empty()) return;
  const FieldTree& further = *unmatched.begin()->second;
  ThrowMismatch(ShowField(further, PathBelow(path, further)), "nothing more");
}

void Recoder::Match(const FieldTree& from, const FieldTree& to, const std::string& path) {
  if (!AreAlike(from, to) || (!to.source.empty() && to.source != from.source)) {
    ThrowMismatch(ShowField(from, path), ShowField(to, path));
  }
  MatchChildren(from, to, path);
  if (!to.source.empty()) return;

  std::optional<std::size_t> fork;
  if (from.representations.size() > 1 || to.representations.size() > 1) {
    fork = forks_.size();
    forks_.push_back({.targets = to.representations, .targetOf = {}, .chosen = {}});
  }
  for (std::size_t index = 0; index < from.representations.size(); ++index) {
    const Representation& own = from.representations[index];
    const std::size_t chosen = ChooseRepresentation(from, own, to, path);
    if (fork) forks_[*fork].targetOf.push_back(chosen);
    for (std::size_t column = 0; column < own.size(); ++column) {
      const rootio::TreeColumn& target = to.representations[chosen][column];
      if (from.constant) {
        constants_.emplace_back(target, *from.constant);
      } else {
        AddRoute(own[column], {.to = target, .fork = fork, .representation = index, .codecs = {}, .field = path});
      }
    }
  }
}

void Recoder::AddRoute(const rootio::TreeColumn& from, Route route) {
  const Encoding& target = route.to.encoding;
  route.readsOffsets = from.encoding.kind == Encoding::Kind::kOffsets;
  const bool areBytes = target.IsInteger() && target.bits == 8 && from.encoding.bits == 8;
  if (from.encoding != target && !areBytes) {
    route.codecs = {rootio::MakePageCodec(from.encoding, route.readsOffsets ? from.encoding : target),
                    rootio::MakePageCodec(target, target)};
  }
  routes_.at(from.id).push_back(std::move(route));
}

bool Recoder::IsIdle() const {
  for (std::size_t column = 0; column < routes_.size(); ++column) {
    const std::vector<Route>& routes = routes_[column];
    if (routes.size() != 1 || routes.front().codecs || routes.front().to.id != column) return false;
  }
  return forks_.empty() && constants_.empty();
}

bool Recoder::IsTaken(const Route& route) {
  if (!route.fork) return true;
  std::optional<std::size_t>& chosen = forks_[*route.fork].chosen;
  if (!chosen) chosen = route.representation;
  return chosen == route.representation;
}

/// Checks that they fit, and if the dataset has a counter here, puts the lengths in their place.
void Recoder::FitOffsets(Route& route, std::span<char> elements) {
  const Encoding& target = route.to.encoding;
  const unsigned bits = target.bits - (target.kind == Encoding::Kind::kSigned ? 1 : 0);
  for (std::size_t i = 0; i < elements.size() / 8; ++i) {
    std::uint64_t value = LoadLittleEndian(&elements[8 * i]);
    if (target.IsInteger()) value -= std::exchange(route.end, value);
    if (bits < 64 && value >> bits != 0) {
      throw Error(Format("field '{}' has {} items, too many for {}", route.field, value, target.Describe()));
    }
    if (target.IsInteger()) std::memcpy(&elements[i * target.bits / 8], &value, target.bits / 8);
  }
}

void Recoder::Pass(Route& route, std::uint32_t elements, ByteView packed) {
  const std::span<char> page = receiver_->BeginPage(PackedSizeOf(route.to.encoding, elements));
  if (route.codecs) {
    const auto& [reading, writing] = *route.codecs;
    const std::span<char> memory = elements_.Reserve(elements * reading.elementSize);
    reading.unpack(memory.data(), packed.data(), elements);
    if (route.readsOffsets && (route.to.encoding.IsInteger() || route.to.encoding.bits < 64)) FitOffsets(route, memory);
    writing.pack(page.data(), memory.data(), elements);
  } else {
    packed.copy(page.data(), page.size());
  }
  receiver_->EndPage(route.to.id, elements);
}

void Recoder::EndPage(std::uint32_t column, std::uint32_t elements) {
  if (elements == 0) return;
  for (Route& route : routes_.at(column)) {
    if (IsTaken(route)) Pass(route, elements, {page_.data(), page_.size()});
  }
}

void Recoder::AddCompressedPage(std::uint32_t column, std::uint32_t elements, ByteView bytes, std::size_t packedSize) {
  if (elements == 0) return;
  bool isUnzipped = false;
  for (Route& route : routes_.at(column)) {
    if (!IsTaken(route)) continue;
    if (!route.codecs) {
      receiver_->AddCompressedPage(route.to.id, elements, bytes, packedSize);
      continue;
    }
    if (!std::exchange(isUnzipped, true)) rootio::Unzip(bytes, BeginPage(packedSize));
    Pass(route, elements, {page_.data(), page_.size()});
  }
}

void Recoder::AddConstant(const rootio::TreeColumn& column, double value, std::uint64_t entries) {
  constexpr std::uint64_t kPageElements = 65536;
  const rootio::PageCodec codec = rootio::MakePageCodec(column.encoding, column.encoding);
  const std::vector<double> values(std::min(entries, kPageElements), value);
  while (entries > 0) {
    const std::uint64_t count = std::min(entries, kPageElements);
    codec.pack(receiver_->BeginPage(PackedSizeOf(column.encoding, count)).data(), values.data(), count);
    receiver_->EndPage(column.id, count);
    entries -= count;
  }
}

std::uint64_t Recoder::EndCluster(std::uint64_t entries, const TypeSet& streamedTypes) {
  for (const auto& [column, value] : constants_) AddConstant(column, value, entries);
  for (Fork& fork : forks_) {
    const std::size_t used = fork.targetOf.at(std::exchange(fork.chosen, {}).value_or(0));
    for (std::size_t index = 0; index < fork.targets.size(); ++index) {
      if (index == used) continue;
      for (const rootio::TreeColumn& column : fork.targets[index]) receiver_->SuppressColumn(column.id);
    }
  }
  for (std::vector<Route>& routes : routes_) {
    for (Route& route : routes) route.end = 0;
  }
  return receiver_->EndCluster(entries, streamedTypes);
}

}  // namespace sheaf::merge
