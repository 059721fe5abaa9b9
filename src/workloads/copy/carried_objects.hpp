#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sheaf/file.hpp"
#include "workloads/common/team_inputs.hpp"

class TClass;
class TKey;

namespace sheaf::workloads {

/// The objects beside the datasets of a copy's inputs. From one input they are kept as they are, with all cycles.
/// From further inputs, as in hadd, those that can be merged (histograms) are, and the others become later cycles.
class CarriedObjects {
 public:
  /// Throws, naming the object, if one cannot be read or merged.
  void Read(const TeamInputs& inputs, const std::string& path);
  bool IsEmpty() const { return objects_.empty(); }
  void AddTo(File& file) const;

 private:
  struct Object {
    std::string name;
    TClass* type;
    std::shared_ptr<void> value;
  };

  static Object Load(const std::string& name, TKey& key);
  /// Returns false if the class has no way to merge.
  static bool Merge(const Object& into, const Object& other);

  std::vector<Object> objects_;  ///< The cycles of a name are in ascending order.
};

}  // namespace sheaf::workloads
