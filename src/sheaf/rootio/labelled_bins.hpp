#pragma once

#include <optional>

class TObject;

namespace sheaf::rootio {

/// Adds up two histograms of one class that have axes of categories, with a label on every bin. The sum has the labels
/// of both, in the order in which they came. Returns whether they fit each other, or nothing for other objects.
///
/// ROOT's own way leaves bins without labels behind, and drops empty bins and the overflow.
std::optional<bool> AddByLabels(TObject& sum, const TObject& term);

}  // namespace sheaf::rootio
