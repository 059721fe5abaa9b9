#pragma once

#include "sheaf/base/format.hpp"
#include "sheaf/trees/objects.hpp"

// What the source files of Objects share.
namespace sheaf::trees {

/// The members of a class.
struct Objects::Body {
  /// Throws unless the version, or the checksum that follows in its place, has these members.
  void Expect(Cursor& in, int version, bool mayHaveChecksum) const {
    const std::uint32_t checksum = version <= 0 && mayHaveChecksum ? in.Get<std::uint32_t>() : 0;
    if (checksum != 0 ? checksum == info->checksum : version == info->version) return;
    if (info->isMissing) return;
    if (info->name.starts_with("pair<")) return;  // Its checksum depends on how it was spelled.
    const ClassInfo* stored = classes->Find(info->name, checksum != 0 ? -1 : version, checksum);
    if (stored == nullptr) {
      throw Error(
          Format("it holds a version of {} that the file does not describe, or one that is written by code of "
                 "its own",
                 info->name));
    }
    if (!std::ranges::equal(stored->elements, info->elements, &Element::Matches)) throw Unforeseen(*stored);
  }

  void RequireDescribed(std::size_t count) const {
    if (info->isMissing && count > 0) throw Error(Format("the file does not describe the class {}", info->name));
  }

  void ReadObjects(Cursor& in, std::size_t count) const {
    RequireDescribed(count);
    for (; count > 0; --count) {
      const Frame frame = in.Open();
      Expect(in, frame.version, frame.end ? *frame.end >= in.Position() + 4 : info->version != 0);
      for (const MemberReads& member : members) member.objectWise(in, 1);
      if (frame.end && *frame.end != in.Position()) {
        throw Error(
            Format("a {} is not as the file describes it; it is damaged, or written by code of its own", info->name));
      }
    }
  }

  void ReadMemberWise(Cursor& in, std::size_t count) const {
    RequireDescribed(count);
    for (const MemberReads& member : members) member.memberWise(in, count);
  }

  const Classes* classes;
  const ClassInfo* info;
  std::vector<MemberReads> members;
};

/// Keeps streamer info that is damaged, or whose classes hold themselves, from going on for ever.
class Objects::Nesting {
 public:
  explicit Nesting(Objects& objects) : objects_(&objects) {
    constexpr int kDeepest = 100;
    constexpr std::size_t kMostMade = 100'000;
    if (objects.depth_ >= kDeepest || ++objects.made_ > kMostMade) throw Error("its classes hold themselves");
    ++objects.depth_;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --objects_->depth_; }

 private:
  Objects* objects_;
};

}  // namespace sheaf::trees
