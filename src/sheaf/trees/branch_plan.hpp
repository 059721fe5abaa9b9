#pragma once

#include "sheaf/trees/objects.hpp"
#include "sheaf/trees/tree.hpp"

namespace sheaf::trees {

/// How the baskets of one branch are read.
struct Stream {
  enum class Kind : std::uint8_t {
    kValues,  ///< An entry is a value.
    kItems,   ///< An entry has a member of each item of a collection, whose `sizes` are known.
    kArrays,  ///< An entry is an array, whose length follows from its bytes and goes to `sizes`.
  };

  const Branch* branch = nullptr;
  Kind kind = Kind::kValues;
  Read read;
  std::size_t storedSize = 0;  ///< Of a value or an item, if all have one.
  Column* sizes = nullptr;
};

/// How a top-level branch becomes a field. It depends on no other plan.
class BranchPlan {
 public:
  /// Throws Error with the reason if there is no such field. The arguments must outlive it.
  BranchPlan(const Tree& tree, const Branch& top, const Classes& classes, const Findings& findings);
  BranchPlan(const BranchPlan&) = delete;
  BranchPlan& operator=(const BranchPlan&) = delete;
  ~BranchPlan() = default;

  const PlainField& Field() const { return field_; }
  /// In the order in which they must be read, counters first.
  const std::vector<Stream>& Streams() const { return streams_; }
  std::deque<Column>& Columns() { return values_.Columns(); }
  const Objects& GetObjects() const { return objects_; }

 private:
  PlainField Convert(const Branch& branch);
  void AddStream(Stream stream);
  PlainField ConvertLeaves(const Branch& branch);
  Value ConvertLeaf(const Leaf& leaf);
  const Column& CounterOf(const Leaf& leaf);
  PlainField ConvertObject(const Branch& branch);
  PlainField ConvertSplit(const Branch& branch);
  void AddParts(const Branch& parent, PlainField& record, Column* sizes);
  void AddPart(const Branch& part, const Element& element, PlainField& record, Column* sizes);
  const Element& ElementOf(const Branch& part);

  const Tree* tree_;
  Values values_;
  Objects objects_;
  std::vector<Stream> streams_;
  std::map<std::size_t, PlainField> leaves_;  ///< By their ids.
  std::set<const Branch*> begun_;
  PlainField field_;
};

}  // namespace sheaf::trees
