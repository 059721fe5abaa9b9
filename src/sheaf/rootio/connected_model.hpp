#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sheaf/base/pages.hpp"
#include "sheaf/rootio/fill_plan.hpp"
#include "sheaf/rootio/model_schema.hpp"

namespace ROOT {
class REntry;
}

namespace sheaf::rootio {

/// Takes what ROOT's fields have filled, before it is packed.
class ElementReceiver {
 public:
  virtual ~ElementReceiver() = default;
  /// Offsets count from the last Flush.
  virtual void AddElements(std::uint32_t column, ByteView elements) = 0;
  virtual void SuppressColumn(std::uint32_t column) = 0;
};

class Sink;

/// A clone of a model whose fields can be filled one by one. For one thread at a time.
class ConnectedModel {
 public:
  ConnectedModel(const ROOT::RNTupleModel& model, const FillSettings& settings, ElementReceiver& receiver);
  ConnectedModel(const ConnectedModel&) = delete;
  ConnectedModel& operator=(const ConnectedModel&) = delete;
  ~ConnectedModel();

  const ROOT::RNTupleModel& Model() const { return *model_; }
  /// The steps for each value of an entry.
  std::vector<std::vector<FillStep>> Plan() const;
  /// Where the values are. Throws UsageError for an entry of another model, or with a value that is not bound.
  void Locate(const ROOT::REntry& entry, std::span<const char*> values) const;

  /// Returns the size.
  static std::size_t Append(ROOT::RFieldBase& field, const void* value);
  /// Passes on what the fields hold. Returns the classes that streamer fields have met.
  const TypeSet& Flush();
  /// Throws UsageError unless the field has such a column representation.
  void RequireRepresentation(const std::string& field, std::uint16_t index) const;
  /// Between clusters.
  void SetRepresentation(const std::string& field, std::uint16_t index);

 private:
  std::unique_ptr<Sink> sink_;
  std::unique_ptr<ROOT::RNTupleModel> model_;  ///< Its pages go back to the sink, so it is destroyed first.
};

}  // namespace sheaf::rootio
