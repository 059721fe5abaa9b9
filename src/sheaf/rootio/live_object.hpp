#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sheaf/base/bytes.hpp"

class TClass;

namespace sheaf::rootio {

/// An object with a dictionary that belongs to no folder of ROOT's. Copies refer to the same one.
class LiveObject {
 public:
  /// Takes over `object`.
  LiveObject(void* object, TClass& type);
  /// From what StreamObject gave. Nothing if this process has no dictionary for the class.
  static std::optional<LiveObject> Read(const std::string& className, ByteView payload, std::size_t keyLength);

  const void* Get() const { return object_.get(); }
  const TClass& Type() const { return *type_; }

  /// Whether it is of a kind that hadd adds up, as is everything in it.
  bool IsAddable() const;
  /// Adds `other` to this one. Returns false if they do not fit each other, as histograms with other bins do not.
  bool Add(const LiveObject& other);

 private:
  std::shared_ptr<void> object_;
  TClass* type_;
};

}  // namespace sheaf::rootio
