#pragma once

#include <ROOT/RNTupleDescriptor.hxx>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "sheaf/base/bytes.hpp"

namespace sheaf::rootio {

/// The type and the encoding of one field, without its children, in words: all that decides what its pages mean.
std::string DescribeField(const ROOT::RNTupleDescriptor& schema, const ROOT::RFieldDescriptor& field);

/// Builds a header from the fields of others, without needing their dictionaries. Add them depth-first with projected
/// fields last, the order in which ROOT numbers them on disk.
class FieldCopier {
 public:
  using Id = ROOT::DescriptorId_t;
  static constexpr Id kTop = 0;

  FieldCopier(const std::string& name, const std::string& description);

  /// Without its columns and children.
  Id AddField(const ROOT::RNTupleDescriptor& from, const ROOT::RFieldDescriptor& field, Id parent);
  Id AddField(ROOT::Internal::RFieldDescriptorBuilder field, Id parent);
  void AddColumn(const ROOT::RNTupleDescriptor& from, const ROOT::RColumnDescriptor& column, Id field);
  /// The only representation of a column. `bits` and `range` are for the types that need them.
  void AddColumn(ROOT::ENTupleColumnType type, std::uint32_t index, Id field, std::uint16_t bits = 0,
                 std::optional<std::pair<double, double>> range = {});

  ROOT::Internal::RNTupleDescriptorBuilder& Builder() { return builder_; }
  Bytes Header() const;

 private:
  ROOT::Internal::RNTupleDescriptorBuilder builder_;
  std::map<std::string, Id> fields_;  ///< By their names where they came from.
  std::map<std::tuple<Id, std::uint32_t, std::uint16_t>, Id> physicalColumns_;  ///< By field, index and representation.
};

}  // namespace sheaf::rootio
