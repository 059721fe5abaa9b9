#include "sheaf/trees/streamer_info.hpp"

#include <cctype>

namespace sheaf::trees {
namespace {

bool IsNameLetter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// One spelling for each type.
std::string Respell(ByteView name) {
  std::string plain;
  while (!name.empty()) {
    const bool startsWord = plain.empty() || !IsNameLetter(plain.back());
    if (startsWord && name.starts_with("std::")) {
      name.remove_prefix(5);
    } else if (startsWord && name.starts_with("const ")) {
      name.remove_prefix(6);
    } else {
      if (name[0] != ' ' || (!startsWord && name.size() > 1 && IsNameLetter(name[1]))) plain += name[0];
      name.remove_prefix(1);
    }
  }
  return plain;
}

/// The part that all kinds of element have.
Element ReadCommonElement(Cursor& in) {
  constexpr std::uint32_t kHasRange = 1U << 6U;
  constexpr std::size_t kMostDimensions = 5;
  const Frame frame = in.Open();
  const Named named = ReadNamed(in);
  Element element{.name = std::string(named.name), .title = std::string(named.title), .type = in.Get<std::int32_t>()};
  element.hasRange = frame.version == 3 || (named.bits & kHasRange) != 0;
  in.Take(4);  // Its size in memory.
  const std::size_t length = in.Count();
  const std::size_t dimensions = in.Count();
  const std::size_t stored = frame.version == 1 ? in.Count() : kMostDimensions;
  std::size_t product = 1;
  for (std::size_t i = 0; i < stored; ++i) {
    const auto size = in.Get<std::uint32_t>();
    if (i == 1) element.baseChecksum = size;
    if (i >= dimensions || length == 0) continue;
    element.dimensions.push_back(size);
    product = std::min(product * size, length + 1);
  }
  if (length > 0 && product != length) element.dimensions = {length};
  element.typeName = in.String();
  in.SkipTo(frame.end);

  const auto isFixed = [&](int first, int last) {
    return element.type >= first + code::kFixed && element.type <= last + code::kFixed;
  };
  if (isFixed(code::kChar, code::kFloat16) || isFixed(code::kObject, code::kAnyPointer)) element.type -= code::kFixed;
  if (element.type == code::kUChar && (element.typeName == "Bool_t" || element.typeName == "bool")) {
    element.type = code::kBool;
  }
  return element;
}

Element ReadElement(Cursor& in) {
  const Tag tag = in.ReadTag();
  if (!tag.className.starts_with("TStreamer")) throw Error("a class has a member that is not described");
  const Frame frame = in.Open();
  if (tag.className == "TStreamerSTLstring") in.Open();
  Element element = ReadCommonElement(in);
  if (tag.className == "TStreamerBase") {
    element.isBase = true;
    element.typeName = element.name;
    if (frame.version > 2) element.baseVersion = in.Get<std::int32_t>();
  } else if (tag.className == "TStreamerBasicPointer" || tag.className == "TStreamerLoop") {
    in.Take(4);  // The version of the counter's class.
    element.counter = in.String();
  } else if (tag.className.starts_with("TStreamerSTL")) {
    in.Take(4);  // The kind of container, which its name tells too.
    element.itemType = in.Get<std::int32_t>();
    element.type = code::kContainer;
    element.isBase = element.name == element.typeName || element.name.find('<') != std::string::npos;
  }
  in.SkipTo(frame.end);
  return element;
}

}  // namespace

bool Element::Matches(const Element& other) const {
  return name == other.name && type == other.type && dimensions == other.dimensions && counter == other.counter &&
         (type < code::kObject && !isBase ? hasRange == other.hasRange && (!hasRange || title == other.title)
                                          : typeName == other.typeName);
}

void Classes::AddList(Cursor in) {
  const Frame frame = in.Open();
  for (std::size_t count = ReadListHead(in, frame, true); count > 0; --count) {
    AddOne(in);
    SkipListOption(in, frame);
  }
  in.Close(frame);
}

void Classes::AddOne(Cursor& in) {
  const Tag tag = in.ReadTag();
  if (tag.kind != Tag::Kind::kObject) return;
  if (tag.className == "TStreamerInfo") {
    in.Open();
    ClassInfo info{.name = Respell(ReadNamed(in).name)};
    info.checksum = in.Get<std::uint32_t>();
    info.version = in.Get<std::int32_t>();
    if (in.ReadTag().kind == Tag::Kind::kObject) {
      const Frame frame = in.Open();
      for (std::size_t count = ReadListHead(in, frame, false); count > 0; --count) {
        info.elements.push_back(ReadElement(in));
        if (info.elements.back().isBase) bases_.insert(Respell(info.elements.back().name));
      }
      in.Close(frame);
    }
    const std::string name = info.name;
    infos_.emplace(name, std::move(info));
  }
  in.SkipTo(tag.end);
}

const ClassInfo* Classes::Find(ByteView name, int version, std::uint32_t checksum) const {
  const ClassInfo* found = nullptr;
  for (auto [next, end] = infos_.equal_range(Respell(name)); next != end; ++next) {
    if (checksum != 0 && next->second.checksum == checksum) return &next->second;
    if (found == nullptr && next->second.version == version) found = &next->second;
  }
  return found;
}

const ClassInfo* Classes::Find(ByteView name) const {
  const ClassInfo* found = nullptr;
  for (auto [next, end] = infos_.equal_range(Respell(name)); next != end; ++next) {
    if (found == nullptr || next->second.version > found->version) found = &next->second;
  }
  return found;
}

bool Classes::Inherits(ByteView name, ByteView base) const {
  std::set<ByteView> seen;
  for (std::vector<ByteView> open{name}; !open.empty();) {
    const ByteView next = open.back();
    open.pop_back();
    if (next == base) return true;
    const ClassInfo* info = seen.insert(next).second ? Find(next) : nullptr;
    if (info == nullptr) continue;
    for (const Element& element : info->elements) {
      if (element.isBase) open.emplace_back(element.name);
    }
  }
  return false;
}

TypeName::TypeName(ByteView spelled) : whole(Respell(spelled)) {
  for (; whole.ends_with('*'); ++stars) whole.pop_back();
  head = whole;
  const std::size_t open = whole.find('<');
  if (open == std::string::npos || !whole.ends_with('>')) return;
  std::vector<std::string> found(1);
  int depth = 0;
  for (const char letter : ByteView(whole).substr(open + 1, whole.size() - open - 2)) {
    depth += static_cast<int>(letter == '<') - static_cast<int>(letter == '>');
    if (depth < 0) return;  // A class inside a template.
    if (letter == ',' && depth == 0) {
      found.emplace_back();
    } else {
      found.back() += letter;
    }
  }
  head.resize(open);
  arguments = std::move(found);
}

}  // namespace sheaf::trees
