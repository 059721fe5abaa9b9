#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/inputs.hpp"

// What `sheaf copy` needs to bring differing inputs into one dataset.
namespace sheaf {

/// The field that a copy gives a tree whose weight is not 1.
inline constexpr const char* kWeightField = "tree_weight";

/// What can be told of a dataset without converting any of it.
struct Outline {
  std::vector<std::string> columns;  ///< All of them.
  double weight = 1;
  bool hasIndex = false;
  std::uint64_t entries = 0;
  /// The columns that only hold the values of projected ones, as `_collection0` does for `Jet_pt`.
  std::vector<std::string> carriers;
};

Outline GetOutline(const Inputs& inputs, const std::string& url, const std::string& dataset);

/// How a source's copy differs from it.
struct Reshaping {
  /// Of fields, by column. An empty one leaves the column out, and what is projected from it gets columns of its own.
  std::map<std::string, std::string> names;
  std::optional<bool> hasWeight;   ///< If not set, it has unless the weight is 1.
  bool hasUsualEncodings = false;  ///< Whatever the source has, so that independent copies agree.
  std::string fields;              ///< From Reconcile. The copy has those of them that the source has.
  bool isExact = false;            ///< A range of Writer::Copy is not moved to the bounds of clusters.
  bool cutsClusters = false;       ///< Even if the writer has the default size.
  bool cutsPages = false;
  bool keepsClusters = false;  ///< Those of an RNTuple, whatever their size and the writer's.
};

void Reshape(Source& source, Reshaping reshaping);
/// The header of a copy with this compression.
std::string FieldsOf(const Source& source, std::uint32_t compression);
/// The first entry from `entry` on at which a copy can start without cutting a cluster.
std::uint64_t NextClusterOf(const Source& source, std::uint64_t entry);

enum class SchemaRule : std::uint8_t { kSame, kUnion, kCommon };

struct InputFields {
  std::string header;  ///< From FieldsOf.
  std::string input;   ///< For messages.
};

struct Reconciled {
  std::string fields;
  std::vector<std::size_t> variants;  ///< For each input, the first that has the same of these fields.
  std::vector<std::string> leftOut;   ///< Members that not all inputs have.
};

/// One type and encoding for each field, which holds the values of all inputs. Throws Error if there is none, or if
/// the fields differ and the rule is kSame.
Reconciled Reconcile(const std::vector<InputFields>& inputs, SchemaRule rule, std::uint32_t compression);

}  // namespace sheaf
