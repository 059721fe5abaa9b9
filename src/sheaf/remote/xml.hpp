#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

/// An element of a server's answer, without its attributes and its name space.
struct XmlElement {
  /// The root. It has no name unless `document` is well-formed and declares no entities.
  static XmlElement Parse(std::string_view document);

  /// Of the first child with that name. Empty if there is none.
  std::string TextOf(std::string_view child) const;

  std::string name;
  std::string text;
  std::vector<XmlElement> children;
};

/// As it must stand between two tags.
std::string EscapeXml(const std::string& text);

}  // namespace sheaf
