#include "sheaf/merge/cluster_cutter.hpp"

#include <algorithm>

#include "sheaf/rootio/compression.hpp"

namespace sheaf::merge {
namespace {

void CollectEncodings(const FieldTree& field, std::vector<Encoding>& encodings) {
  if (!field.source.empty()) return;
  for (const Representation& representation : field.representations) {
    for (const auto& [encoding, id] : representation) {
      encodings.resize(std::max<std::size_t>(encodings.size(), id + 1));
      encodings[id] = encoding;
    }
  }
  for (const FieldTree& child : field.children) CollectEncodings(child, encodings);
}

template <typename Element>
std::span<const Element> AsElements(ByteView bytes) {
  return {reinterpret_cast<const Element*>(bytes.data()), bytes.size() / sizeof(Element)};
}

}  // namespace

ClusterCutter::ClusterCutter(const FieldTree& top, const rootio::FillSettings& settings, PageReceiver& receiver)
    : top_(&top), receiver_(&receiver), cursors_(MakeCursors(top)), builder_(Codings(), settings, *this) {}

std::vector<ClusterCutter::Cursor> ClusterCutter::MakeCursors(const FieldTree& top) {
  std::vector<Encoding> encodings;
  CollectEncodings(top, encodings);
  std::vector<Cursor> cursors(encodings.size());
  for (std::size_t column = 0; column < cursors.size(); ++column) {
    cursors[column].encoding = encodings[column];
    cursors[column].codec = rootio::MakePageCodec(encodings[column], encodings[column]);
  }
  return cursors;
}

std::vector<ColumnCoding> ClusterCutter::Codings() const {
  std::vector<ColumnCoding> codings;
  for (const Cursor& cursor : cursors_) {
    ColumnCoding& coding = codings.emplace_back();
    coding.elementSize = cursor.codec.elementSize;
    coding.bits = cursor.encoding.bits;
    coding.holdsOffsets = cursor.encoding.kind == Encoding::Kind::kOffsets;
    coding.holdsChoices = cursor.encoding.kind == Encoding::Kind::kChoices;
    coding.pack = cursor.codec.pack;
  }
  return codings;
}

ByteView ClusterCutter::Read(Cursor& cursor, std::uint64_t most) {
  const std::size_t size = cursor.codec.elementSize;
  while (cursor.unread.empty()) {
    if (cursor.next == cursor.pages.size()) throw Error("a column has fewer values than its cluster needs");
    const HeldCluster::Page& page = *cursor.pages[cursor.next++];
    if (page.elements == 0) continue;
    const char* packed = page.bytes.data();
    if (page.isCompressed) {
      const std::span<char> unzipped = unzipped_.Reserve(page.packedSize);
      rootio::Unzip(page.bytes, unzipped);
      packed = unzipped.data();
    }
    cursor.memory.resize((page.elements * size / 8) + 1);
    char* memory = reinterpret_cast<char*>(cursor.memory.data());
    cursor.codec.unpack(memory, packed, page.elements);
    cursor.unread = {memory, page.elements * size};
  }
  const ByteView elements = cursor.unread.substr(0, std::min(most, cursor.unread.size() / size) * size);
  cursor.unread.remove_prefix(elements.size());
  return elements;
}

void ClusterCutter::MoveValues(std::uint32_t column, std::uint64_t count, bool keeps) {
  Cursor& cursor = cursors_[column];
  while (!keeps && cursor.unread.empty() && cursor.next < cursor.pages.size() &&
         cursor.pages[cursor.next]->elements <= count) {
    count -= cursor.pages[cursor.next++]->elements;
  }
  while (count > 0) {
    const ByteView values = Read(cursor, count);
    const std::size_t read = values.size() / cursor.codec.elementSize;
    if (keeps) builder_.AddValues(column, values.data(), read);
    count -= read;
  }
}

std::uint64_t ClusterCutter::MoveOffsets(std::uint32_t column, std::uint64_t count, bool keeps) {
  Cursor& cursor = cursors_[column];
  const std::uint64_t start = cursor.end;
  while (count > 0) {
    const auto ends = AsElements<std::uint64_t>(Read(cursor, count));
    if (keeps) {
      offsets_.assign(1, cursor.end);
      offsets_.insert(offsets_.end(), ends.begin(), ends.end());
      builder_.AddOffsets(column, std::span<const std::uint64_t>(offsets_));
    }
    cursor.end = ends.back();
    count -= ends.size();
  }
  return cursor.end - start;
}

std::vector<std::uint64_t> ClusterCutter::MoveChoices(std::uint32_t column, std::uint64_t count,
                                                      std::size_t alternatives, bool keeps) {
  std::vector<std::uint64_t> items(alternatives);
  while (count > 0) {
    const auto choices = AsElements<VariantChoice>(Read(cursors_[column], count));
    for (const VariantChoice& choice : choices) {
      if (choice.tag > 0) ++items.at(choice.tag - 1);
    }
    if (keeps) builder_.AddChoices(column, choices, [](VariantChoice choice) { return choice.tag; });
    count -= choices.size();
  }
  return items;
}

void ClusterCutter::Move(const FieldTree& field, std::uint64_t values, bool keeps) {
  if (!field.source.empty()) return;
  if (field.repetitions > 0 || field.type.starts_with("std::array<")) values *= field.repetitions;
  std::uint64_t items = values;
  for (const Representation& columns : field.representations) {
    const auto& [encoding, id] = columns.front();
    if (suppressed_.contains(id)) continue;
    if (encoding.kind == Encoding::Kind::kChoices) {
      const std::vector<std::uint64_t> chosen = MoveChoices(id, values, field.children.size(), keeps);
      for (std::size_t i = 0; i < chosen.size(); ++i) Move(field.children[i], chosen[i], keeps);
      return;
    }
    if (encoding.kind != Encoding::Kind::kOffsets) {
      MoveValues(id, values, keeps);
      continue;
    }
    items = MoveOffsets(id, values, keeps);
    if (columns.size() > 1) MoveValues(columns.back().id, items, keeps);
  }
  for (const FieldTree& child : field.children) Move(child, items, keeps);
}

void ClusterCutter::Add(const HeldCluster& cluster, Span entries) {
  if (entries.length == 0) return;
  if (cluster.suppressed != suppressed_) Flush();  // A cluster has one representation of each field.
  suppressed_ = cluster.suppressed;
  streamedTypes_.insert(cluster.streamedTypes.begin(), cluster.streamedTypes.end());
  std::uint64_t bytes = 0;
  for (const HeldCluster::Page& page : cluster.pages) {
    cursors_.at(page.column).pages.push_back(&page);
    bytes += page.elements * cursors_[page.column].codec.elementSize;
  }

  Move(*top_, entries.offset, false);
  const std::uint64_t entrySize = (bytes / cluster.entries) + 1;
  for (std::uint64_t left = entries.length; left > 0;) {
    // Half of the room at a time, as entries may be longer than their mean.
    const std::uint64_t step = std::min(left, (builder_.Room() / entrySize / 2) + 1);
    Move(*top_, step, true);
    isEmpty_ = false;
    builder_.AddEntries(step);
    left -= step;
  }
  for (Cursor& cursor : cursors_) {
    cursor.pages.clear();
    cursor.next = cursor.end = 0;
    cursor.unread = {};
  }
}

std::uint64_t ClusterCutter::EndCluster(std::uint64_t entries, const TypeSet& /*streamedTypes*/) {
  isEmpty_ = true;
  for (const std::uint32_t column : suppressed_) receiver_->SuppressColumn(column);
  return receiver_->EndCluster(entries, streamedTypes_);
}

}  // namespace sheaf::merge
