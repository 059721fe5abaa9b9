#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sheaf/trees/cursor.hpp"

namespace sheaf::trees {

/// The codes of ROOT's format for the type of a member.
namespace code {
constexpr int kNotStored = -1;
constexpr int kChar = 1, kShort = 2, kInt = 3, kLong = 4, kFloat = 5, kCounter = 6, kCharStar = 7, kDouble = 8;
constexpr int kDouble32 = 9, kLegacyChar = 10, kUChar = 11, kUShort = 12, kUInt = 13, kULong = 14, kBits = 15;
constexpr int kLong64 = 16, kULong64 = 17, kBool = 18, kFloat16 = 19;
/// Added to a code for an array of fixed size, and for one that another member counts.
constexpr int kFixed = 20, kCounted = 40;
constexpr int kObject = 61, kAny = 62, kObjectInPlace = 63, kObjectPointer = 64, kTString = 65, kTObject = 66;
constexpr int kTNamed = 67, kAnyInPlace = 68, kAnyPointer = 69;
constexpr int kContainer = 300, kCountedObjects = 501;
}  // namespace code

/// A member or a base of a class.
struct Element {
  std::string name;
  std::string title;
  std::string typeName;
  int type = 0;  ///< Without code::kFixed. Containers and std::string have code::kContainer.
  std::vector<std::size_t> dimensions;
  bool isBase = false;
  bool hasRange = false;  ///< In its title, for Float16_t and Double32_t.
  int baseVersion = -1;
  std::uint32_t baseChecksum = 0;
  std::string counter;
  int itemType = 0;  ///< Of a container.

  /// Whether both are stored alike.
  bool Matches(const Element& other) const;
};

struct ClassInfo {
  std::string name;
  int version = 0;
  std::uint32_t checksum = 0;
  std::vector<Element> elements;
  bool isMissing = false;  ///< ROOT describes no class of which it has stored no object.
};

/// What a file says about its classes. It is only data here: ROOT never learns of it.
class Classes {
 public:
  /// From the payload of a file's key "StreamerInfo".
  void AddList(Cursor in);
  /// From a pointer to one TStreamerInfo.
  void AddOne(Cursor& in);

  /// With that checksum or else that version, or null.
  const ClassInfo* Find(ByteView name, int version, std::uint32_t checksum) const;
  /// The newest version, or null.
  const ClassInfo* Find(ByteView name) const;
  bool Inherits(ByteView name, ByteView base) const;
  bool IsBase(const std::string& name) const { return bases_.contains(name); }
  bool HasVersions(const std::string& name) const { return infos_.count(name) > 1; }

 private:
  std::multimap<std::string, ClassInfo, std::less<>> infos_;
  std::set<std::string> bases_;
};

/// A C++ type such as "map<int,vector<float> >*", taken apart.
struct TypeName {
  explicit TypeName(ByteView spelled);

  std::string whole;  ///< Without "std::", "const", stars and needless blanks.
  std::string head;   ///< What precedes the arguments.
  std::vector<std::string> arguments;
  int stars = 0;
};

}  // namespace sheaf::trees
