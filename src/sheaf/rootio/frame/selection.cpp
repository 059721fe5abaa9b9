// Which columns a snapshot writes, and in which order.
#include <TBranch.h>
#include <TTree.h>
#include <fnmatch.h>

#include <ROOT/RNTupleDS.hxx>
#include <ROOT/RTTreeDS.hxx>
#include <algorithm>
#include <map>
#include <set>

#include "sheaf/base/error.hpp"
#include "sheaf/base/format.hpp"
#include "sheaf/rootio/frame/node.hpp"
#include "sheaf/rootio/trees.hpp"

namespace sheaf::rootio {
namespace {

/// RDataFrame does not tell which fields are projected. An explicit instantiation may name a private member.
const ROOT::RNTupleDescriptor& DescriptorOf(const ROOT::RDF::RNTupleDS& source);
template <auto kMember>
struct DescriptorAccess {
  friend const ROOT::RNTupleDescriptor& DescriptorOf(const ROOT::RDF::RNTupleDS& source) { return source.*kMember; }
};
template struct DescriptorAccess<&ROOT::RDF::RNTupleDS::fPrincipalDescriptor>;

using Names = std::vector<std::string>;

bool IsBookkeeping(const std::string& name) {
  return name.starts_with('#') || name.starts_with("R_rdf_") || ROOT::Internal::RDF::IsInternalColumn(name);
}

/// How the columns of a frame's input depend on each other.
class Relations {
 public:
  explicit Relations(ROOT::RDF::RDataSource* source) {
    if (auto* trees = dynamic_cast<ROOT::Internal::RDF::RTTreeDS*>(source)) tree_ = trees->GetTree();
    if (const auto* ntuples = dynamic_cast<ROOT::RDF::RNTupleDS*>(source)) NoteProjections(DescriptorOf(*ntuples));
  }

  /// Whether a top-level field shows the same values.
  bool IsProjected(const std::string& member) const { return projected_.contains(member); }

  /// The column that holds the length of this one, or nothing.
  std::string CounterFor(const std::string& column) const {
    if (const auto known = counters_.find(column); known != counters_.end()) return known->second;
    TBranch* branch = tree_ == nullptr ? nullptr : tree_->GetBranch(column.c_str());
    const TBranch* counter = branch == nullptr ? nullptr : CounterOf(*branch);
    if (counter == nullptr) return {};
    const std::string_view own = branch->GetName();  // A friend's name may precede it.
    return column.substr(0, column.ends_with(own) ? column.size() - own.size() : 0) + counter->GetName();
  }

 private:
  static std::string ColumnOf(const ROOT::RNTupleDescriptor& schema, ROOT::DescriptorId_t id) {
    const auto& field = schema.GetFieldDescriptor(id);
    if (field.GetParentId() == schema.GetFieldZeroId()) return field.GetFieldName();
    const bool isItem =
        schema.GetFieldDescriptor(field.GetParentId()).GetStructure() != ROOT::ENTupleStructure::kRecord;
    return ColumnOf(schema, field.GetParentId()) + (isItem ? "" : "." + field.GetFieldName());
  }

  void NoteProjections(const ROOT::RNTupleDescriptor& schema) {
    std::map<ROOT::DescriptorId_t, std::string> counterOfCollection;
    for (const auto& field : schema.GetTopLevelFields()) {
      if (field.IsProjectedField() && field.GetTypeName().starts_with("ROOT::RNTupleCardinality<")) {
        counterOfCollection.emplace(field.GetProjectionSourceId(), field.GetFieldName());
      }
    }
    for (const auto& field : schema.GetTopLevelFields()) {
      const auto counter =
          counterOfCollection.find(field.IsProjectedField() ? field.GetProjectionSourceId() : field.GetId());
      if (counter != counterOfCollection.end()) counters_[field.GetFieldName()] = counter->second;
      const ROOT::RFieldDescriptor* inner = &field;
      while (inner->GetStructure() != ROOT::ENTupleStructure::kRecord && inner->GetLinkIds().size() == 1) {
        inner = &schema.GetFieldDescriptor(inner->GetLinkIds().front());
      }
      if (inner->IsProjectedField()) projected_.insert(ColumnOf(schema, inner->GetProjectionSourceId()));
    }
  }

  TTree* tree_ = nullptr;
  std::set<std::string> projected_;
  std::map<std::string, std::string> counters_;
};

class ColumnChooser {
 public:
  explicit ColumnChooser(Node& node) : node_(&node), relations_(node.Loop().GetDataSource()) {
    for (const std::string_view name : node.Columns().GenerateColumnNames()) all_.emplace_back(name);
    whole_ = all_;
    if (const auto* source = node.Loop().GetDataSource()) AddInput(*source);
    std::erase_if(all_, IsBookkeeping);
    std::erase_if(whole_, IsBookkeeping);
  }

  Names Choose(const Names& patterns) const {
    Names chosen;
    std::set<std::string> taken;
    const auto take = [&](const Names& names) {
      for (const std::string& name : names) {
        if (taken.insert(name).second) chosen.push_back(name);
      }
    };
    if (patterns.empty()) take(whole_);
    for (const std::string& pattern : patterns) take(Expand(pattern));

    Names counted;
    for (const std::string& name : chosen) {
      // An array that was redefined may have another length.
      const std::string column = node_->Resolve(name);
      const std::string counter = node_->Columns().IsDefineOrAlias(column) ? "" : relations_.CounterFor(column);
      if (!counter.empty() && taken.insert(counter).second) counted.push_back(counter);
      counted.push_back(name);
    }
    return counted;
  }

 private:
  /// What is no column itself, such as an untyped record or a list of leaves, stands for its members.
  void AddInput(const ROOT::RDF::RDataSource& source) {
    const Names& columns = source.GetColumnNames();
    all_.insert(all_.end(), columns.begin(), columns.end());
    const std::set<std::string> known(columns.begin(), columns.end());
    const auto isMember = [&](const std::string& name) {
      for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        if (known.contains(name.substr(0, dot))) return true;
      }
      return relations_.IsProjected(name) && name.find('.') != std::string::npos;
    };
    const bool isTree = dynamic_cast<const ROOT::Internal::RDF::RTTreeDS*>(&source) != nullptr;
    for (const std::string& top : isTree ? ROOT::Internal::RDF::GetTopLevelFieldNames(source) : columns) {
      if (known.contains(top)) {
        if (!isMember(top)) whole_.push_back(top);
        continue;
      }
      std::ranges::copy_if(columns, std::back_inserter(whole_),
                           [&](const std::string& name) { return name.starts_with(top + ".") && !isMember(name); });
    }
  }

  static Names MatchExpression(const Names& names, const std::string& pattern) {
    if (pattern.find_first_of("|()[]{}^$+\\.") == std::string::npos) return {};
    try {
      return ROOT::Internal::RDF::ConvertRegexToColumns(names, pattern, "Snapshot");
    } catch (const std::runtime_error&) {
      return {};  // Nothing matches.
    }
  }

  static Names MatchWildcards(const Names& names, const std::string& pattern) {
    Names matches;
    std::ranges::copy_if(names, std::back_inserter(matches), [&](const std::string& name) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || name.starts_with(pattern + ".");
    });
    return matches;
  }

  Names Expand(const std::string& pattern) const {
    if (node_->HasColumn(pattern)) return {pattern};
    for (const Names* names : {&whole_, &all_}) {
      for (const auto match : {MatchExpression, MatchWildcards}) {
        if (Names matches = match(*names, pattern); !matches.empty()) return matches;
      }
    }
    throw UsageError(Format("the frame has no column that matches '{}'", pattern));
  }

  Node* node_;
  Relations relations_;
  Names all_;
  Names whole_;  ///< Without the members of others.
};

Names Sorted(const Names& names) {
  const std::set<std::string> distinct(names.begin(), names.end());
  return {distinct.begin(), distinct.end()};
}

}  // namespace

FrameSelection SelectColumns(void* node, const std::vector<std::string>& patterns) {
  Node frame(node);
  FrameSelection selection;
  Names variations = frame.Filter()->GetVariations();
  for (const std::string& name : ColumnChooser(frame).Choose(patterns)) {
    const Names own = Sorted(frame.Columns().GetVariationDeps(frame.Resolve(name)));
    selection.columns.push_back({.name = name, .type = frame.GetColumnType(name), .variations = own});
    variations.insert(variations.end(), own.begin(), own.end());
  }
  selection.variations = Sorted(variations);
  return selection;
}

}  // namespace sheaf::rootio
