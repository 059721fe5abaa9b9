#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/format/key.hpp"
#include "sheaf/trees/streamer_info.hpp"

namespace sheaf::trees {

/// Where some entries of a branch are stored.
struct BasketPlace {
  std::uint64_t first = 0;
  std::uint64_t last = 0;  ///< One past the end, and more than `first`.
  Span stored;             ///< Its key. With the offset 0, it lies in the tree's own record.
  ByteView inRecord;
};

struct Leaf {
  std::string className;
  std::string name;
  std::string title;
  std::int64_t length = 1;  ///< Of its fixed dimensions together.
  bool isUnsigned = false;
  bool namesClass = false;  ///< Each entry of a TLeafObject starts with its class.
  std::size_t id = 0;       ///< Unique in the tree, from 1.
  std::size_t counter = 0;  ///< The id of the leaf that counts this one, or 0.
};

struct Branch {
  std::string kind;  ///< Such as TBranch or TBranchElement.
  std::string name;
  std::string title;
  std::uint64_t entries = 0;
  bool isInAnotherFile = false;
  bool hasSoundBaskets = true;  ///< They follow each other from entry 0 to the last.
  bool storesStarts = false;    ///< Its baskets tell where each entry starts.
  std::vector<BasketPlace> baskets;
  std::vector<Leaf> leaves;
  std::vector<Branch> parts;

  // Of a branch that holds an object or a member of one.
  std::string className;
  std::string itemClassName;
  int classVersion = 0;
  std::uint32_t checksum = 0;
  int element = -1;
  int role = 0;  ///< ROOT's fType.
};

/// The description of a TTree, read without ROOT.
struct Tree {
  /// `payload` is that of `key`, uncompressed.
  Tree(const Key& key, Bytes payload, const Classes& classes);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() = default;

  Bytes record;
  std::string title;
  std::uint64_t entries = 0;
  std::uint64_t unzippedBytes = 0;  ///< Only a hint.
  double weight = 1;
  bool hasIndex = false;
  std::string indexMajor;
  std::string indexMinor;
  std::vector<Branch> branches;
  std::map<std::size_t, const Branch*> branchOfLeaf;
};

}  // namespace sheaf::trees
