#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sheaf/rootio/field_tree.hpp"

namespace sheaf::merge {

using rootio::Encoding;
using rootio::FieldTree;
using rootio::Representation;

/// Whether two fields hold the same kind of value, leaving aside their encodings and what lies below them. A vector,
/// an RVec and an untyped collection do, as do a class and an untyped record, and a cardinality and an integer.
bool AreAlike(const FieldTree& one, const FieldTree& other);
/// Whether it presents the lengths of a collection.
bool IsCardinality(const FieldTree& field);
/// "field 'jets.pt' (float)".
std::string ShowField(const FieldTree& field, const std::string& path);
std::string PathBelow(const std::string& path, const FieldTree& child);

/// The encoding in which a number of this type loses nothing, or `otherwise` for any other field.
Encoding FullEncoding(const FieldTree& field, const Encoding& otherwise);
/// Whether pages of `to` can take every value that `field` stores with `from`.
bool Holds(const Encoding& to, const Encoding& from, const FieldTree& field);

/// Makes an integer of each cardinality that is not projected, as ROOT reads no such field.
void SettleCardinalities(FieldTree& field, bool isCompressed);

std::map<std::string_view, const FieldTree*> ChildrenByName(const FieldTree& field);
/// Leaves `field` only what `other` has too, by name.
void KeepShared(FieldTree& field, const FieldTree& other);

/// The top-level fields that are named like `_collection0`, and whose every value is also that of a projected field.
std::vector<std::string> FindCarriers(const FieldTree& top);

}  // namespace sheaf::merge
