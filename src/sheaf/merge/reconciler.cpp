#include "sheaf/merge/reconciler.hpp"

#include <algorithm>

#include "sheaf/base/format.hpp"
#include "sheaf/base/text.hpp"

namespace sheaf::merge {
namespace {

void AddProjections(const FieldTree& field, const std::string& path, std::map<std::string, std::string>& sources) {
  if (!field.source.empty()) sources[path] = field.source;
  for (const FieldTree& child : field.children) AddProjections(child, PathBelow(path, child), sources);
}

void ForgetSources(FieldTree& field) {
  field.source.clear();
  for (FieldTree& child : field.children) ForgetSources(child);
}

bool HaveSameEncodings(const FieldTree& one, const FieldTree& other) {
  return std::ranges::equal(one.representations, other.representations, [](const auto& left, const auto& right) {
    return std::ranges::equal(left, right, {}, &rootio::TreeColumn::encoding, &rootio::TreeColumn::encoding);
  });
}

}  // namespace

std::map<std::string, std::string> ListProjections(const FieldTree& top) {
  std::map<std::string, std::string> sources;
  AddProjections(top, "", sources);
  return sources;
}

void Flatten(FieldTree& top) {
  const std::vector<std::string> carriers = FindCarriers(top);
  std::erase_if(top.children, [&](const FieldTree& field) { return std::ranges::count(carriers, field.name) > 0; });
  ForgetSources(top);
}

void Reconciler::Add(FieldTree top, const std::string& input) {
  input_ = input;
  if (owners_.try_emplace("", input).second) {
    top_ = std::move(top);
  } else {
    MergeChildren(top_, top, "");
  }
}

const std::string& Reconciler::OwnerOf(std::string path) const {
  while (!owners_.contains(path)) path.resize(path.find('.') == std::string::npos ? 0 : path.rfind('.'));
  return owners_.at(path);
}

void Reconciler::Merge(FieldTree& known, const FieldTree& other, const std::string& path) {
  if (!AreAlike(known, other)) {
    throw Error(Format("'{}' has two types: only '{}' has {}; only '{}' has {}; leave it out with --drop", path,
                       OwnerOf(path), ShowField(known, path), input_, ShowField(other, path)));
  }
  if (IsCardinality(known) && !IsCardinality(other)) known = other;
  if (IsCardinality(known) == IsCardinality(other) && !HaveSameEncodings(known, other)) MergeEncodings(known, other);
  MergeChildren(known, other, path);
}

void Reconciler::MergeChildren(FieldTree& known, const FieldTree& other, const std::string& path) {
  auto unmatched = ChildrenByName(other);
  std::vector<std::string> onlyKnown;
  for (FieldTree& child : known.children) {
    const std::string below = PathBelow(path, child);
    if (const auto twin = unmatched.extract(child.name)) {
      Merge(child, *twin.mapped(), below);
      continue;
    }
    onlyKnown.push_back(ShowField(child, below));
    if (lacking_ == Lacking::kLeftOut) leftOut_.insert(below);
  }
  std::vector<std::string> onlyOther;
  for (const FieldTree& child : other.children) {
    if (!unmatched.contains(child.name)) continue;
    const std::string below = PathBelow(path, child);
    onlyOther.push_back(ShowField(child, below));
    if (lacking_ == Lacking::kLeftOut) {
      leftOut_.insert(below);
    } else {
      known.children.push_back(child);
      owners_[below] = input_;
    }
  }
  if (onlyKnown.empty() && onlyOther.empty()) return;

  // Only an untyped record can gain or lose members and stay what it is.
  const bool canChange = known.structure == FieldTree::Structure::kRecord && known.type.empty();
  if (lacking_ == Lacking::kRefused || !canChange) {
    std::string cause;
    if (!onlyKnown.empty()) cause += Format("only '{}' has {}; ", OwnerOf(path), ListNames(onlyKnown, 3));
    if (!onlyOther.empty()) cause += Format("only '{}' has {}; ", input_, ListNames(onlyOther, 3));
    throw Error(cause + (canChange ? "keep what all inputs have with --schemas common, or fill in zeros with "
                                     "--schemas union"
                                   : Format("{} cannot change its members, so leave it out with --drop", known.type)));
  }
  if (lacking_ == Lacking::kLeftOut) {
    std::erase_if(known.children, [&](const FieldTree& child) { return leftOut_.contains(PathBelow(path, child)); });
  }
}

/// Leaves one representation, which is as wide as the type unless all differ only in being split.
void Reconciler::MergeEncodings(FieldTree& known, const FieldTree& other) const {
  if (known.representations.empty()) return;
  Representation merged = known.representations.front();
  for (std::size_t index = 0; index < merged.size(); ++index) {
    Encoding& encoding = merged[index].encoding;
    const Encoding first = encoding;
    for (const FieldTree* field : {static_cast<const FieldTree*>(&known), &other}) {
      for (const Representation& representation : field->representations) {
        const Encoding& theirs = representation.at(index).encoding;
        if (theirs.WithSplit(false) != encoding.WithSplit(false)) encoding = FullEncoding(known, encoding);
      }
    }
    if (encoding.IsReal() && encoding.bits != first.bits) known.alias.clear();  // It is no Double32_t any more.
    encoding = encoding.WithSplit(isCompressed_);
  }
  known.representations = {std::move(merged)};
}

FieldTree Reconciler::Finish() {
  SettleCardinalities(top_, isCompressed_);
  return std::move(top_);
}

}  // namespace sheaf::merge
