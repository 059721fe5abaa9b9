#pragma once

#include <map>
#include <set>

#include "sheaf/trees/streamer_info.hpp"
#include "sheaf/trees/values.hpp"

namespace sheaf::trees {

/// What the streamer info leaves open, and only the entries of a branch tell.
struct Findings {
  std::map<std::string, const ClassInfo*> versions;      ///< By class, where a file has several.
  std::map<std::string, std::set<std::string>> classes;  ///< By the path of a pointer, a list or a TClonesArray.
  int count = 0;
};

/// An entry holds something that the findings so far have not.
class Unforeseen : public Error {
 public:
  Unforeseen(const std::string& path, const std::string& className);
  explicit Unforeseen(const ClassInfo& version);

  /// Returns whether that is news, does not contradict them, and is within their limit.
  bool AddTo(Findings& findings) const;

 private:
  std::string path_;
  std::string className_;
  const ClassInfo* version_ = nullptr;
};

/// How a member of so many objects is read, in each way that ROOT streams it.
struct MemberReads {
  Read objectWise;
  Read memberWise;
  Read inMap;  ///< As the key or the value of a map that is streamed object by object.
  std::size_t storedSize = 0;
};

/// Makes the values of classes and containers from a file's streamer info. A class becomes a record, with the members
/// of its bases first. `path` tells the places in one branch apart.
class Objects {
 public:
  /// All must outlive what is read with.
  Objects(const Classes& classes, const Findings& findings, Values& values)
      : classes_(&classes), findings_(&findings), values_(&values) {}

  /// As it is streamed on its own. `itemCode` is that of the numbers in a container of an enum.
  Value OfType(const std::string& typeName, const std::string& path, int itemCode = 0);
  /// As an entry of a branch that is not split.
  Value OfEntry(const std::string& className, int version, std::uint32_t checksum);
  /// Adds one field to `record`, or for a base all of its members.
  MemberReads AddElement(const Element& element, PlainField& record, const std::string& path);
  /// Old versions of ROOT store nothing for a bitset that has a branch of its own. Whether the one at `path` was found
  /// so.
  bool IsLostBitset(const std::string& path);
  /// Finds that out.
  static Read WatchBitset(Read read, const std::string& path);
  /// With the version -1, the one that the entries have, or else the newest.
  const ClassInfo& InfoOf(const std::string& className, int version = -1, std::uint32_t checksum = 0);

  /// Whether an entry may contradict the streamer info.
  bool HasClasses() const { return hasClasses_; }
  /// Whether any entry may hold a class or a version that those before it have not.
  bool IsOpen() const { return isOpen_; }

 private:
  struct Body;
  struct Container;
  class Nesting;

  std::shared_ptr<const Body> MakeBody(const ClassInfo& info, PlainField& record, const std::string& path);
  std::optional<Container> MakeContainer(const TypeName& type, const std::string& path, int itemCode);
  std::optional<Value> BuiltIn(const std::string& className, const std::string& path);
  MemberReads AddBase(const Element& element, PlainField& record, const std::string& path);
  Value CountedArray(const Element& element, const PlainField& record, const std::string& path);
  MemberReads AddContainer(const Element& element, PlainField& record, const std::string& path);
  Value Pointer(const std::string& declared, const std::string& path);
  Value List(bool isTList, const std::string& path);
  Value Clones(const std::string& path);
  Value Reference(bool isArray);
  Value SymmetricMatrix(const std::string& number, const std::string& path);
  Element ElementOf(const char* name, const std::string& typeName) const;
  bool IsContainer(const TypeName& type) const;
  std::set<std::string> ClassesAt(const std::string& path) const;

  const Classes* classes_;
  const Findings* findings_;
  Values* values_;
  std::deque<ClassInfo> undescribed_;
  int depth_ = 0;
  std::size_t made_ = 0;
  bool isGuessing_ = false;  ///< Inside the class of a pointer that was never set.
  bool hasClasses_ = false;
  bool isOpen_ = false;
};

}  // namespace sheaf::trees
