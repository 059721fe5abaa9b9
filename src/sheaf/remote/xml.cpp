#include "sheaf/remote/xml.hpp"

#include <libxml/entities.h>
#include <libxml/parser.h>

#include <algorithm>
#include <memory>
#include <new>

namespace sheaf {
namespace {

const char* AsText(const xmlChar* text) { return reinterpret_cast<const char*>(text); }

XmlElement Convert(const xmlNode& node) {
  XmlElement element{.name = AsText(node.name)};
  for (const xmlNode* child = node.children; child != nullptr; child = child->next) {
    if (child->type == XML_ELEMENT_NODE) element.children.push_back(Convert(*child));
    if (child->type == XML_TEXT_NODE) element.text += AsText(child->content);
  }
  return element;
}

}  // namespace

XmlElement XmlElement::Parse(std::string_view document) {
  [[maybe_unused]] static const bool kIsReady = (xmlInitParser(), true);
  constexpr int kOptions = XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_NOERROR | XML_PARSE_NOWARNING;
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> parsed(
      xmlReadMemory(document.data(), static_cast<int>(document.size()), nullptr, nullptr, kOptions), xmlFreeDoc);
  const xmlNode* root = parsed && parsed->intSubset == nullptr ? xmlDocGetRootElement(parsed.get()) : nullptr;
  return root == nullptr ? XmlElement() : Convert(*root);
}

std::string XmlElement::TextOf(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &XmlElement::name);
  return found == children.end() ? "" : found->text;
}

std::string EscapeXml(const std::string& text) {
  const std::unique_ptr<xmlChar, xmlFreeFunc> escaped(
      xmlEncodeSpecialChars(nullptr, reinterpret_cast<const xmlChar*>(text.c_str())), xmlFree);
  if (!escaped) throw std::bad_alloc();
  return AsText(escaped.get());
}

}  // namespace sheaf
