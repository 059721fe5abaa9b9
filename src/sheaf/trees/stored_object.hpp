#pragma once

#include <deque>
#include <map>
#include <vector>

#include "sheaf/trees/streamer_info.hpp"

namespace sheaf::trees {

/// A tree, a branch or a leaf with the members that its version has. It points into the bytes that it was read from.
struct StoredObject {
  struct Member {
    ByteView name;
    std::int64_t integer = 0;
    double real = 0;
    ByteView text;
    std::vector<std::int64_t> integers;
    std::vector<const StoredObject*> objects;  ///< Of a pointer or an array of them. Some may be null.
  };

  /// An empty one if it has none of that name.
  const Member& operator[](ByteView name) const;
  /// Null unless the member points to an object.
  const StoredObject* Target(ByteView name) const;

  ByteView className;
  int version = 0;
  std::vector<Member> members;
  std::size_t position = 0;  ///< Where its members start.
};

/// Reads the record of a tree as the file's streamer info describes it, so for any version of ROOT. Of objects that are
/// no branches, leaves or indexes, it notes only the class and the place.
class TreeRecord {
 public:
  TreeRecord(Cursor in, ByteView className, const Classes& classes);

  const StoredObject& Top() const { return objects_.front(); }

 private:
  const ClassInfo& InfoOf(ByteView className, int version);
  void ReadClass(Cursor& in, ByteView className, StoredObject& object);
  void ReadMember(Cursor& in, const Element& element, StoredObject& object);
  const StoredObject* ReadPointer(Cursor& in);

  const Classes* classes_;
  Classes builtIn_;  ///< For writers that do not describe ROOT's own classes.
  std::map<std::pair<ByteView, int>, const ClassInfo*> infos_;
  std::deque<StoredObject> objects_;
  std::map<std::size_t, const StoredObject*> byPosition_;
  int depth_ = 0;
};

}  // namespace sheaf::trees
