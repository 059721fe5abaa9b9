#include "sheaf/read/merging.hpp"

#include <algorithm>

#include "sheaf/base/text.hpp"
#include "sheaf/merge/reconciler.hpp"
#include "sheaf/read/source_backend.hpp"
#include "sheaf/rootio/schema_union.hpp"

namespace sheaf {
namespace {

rootio::FillSettings SettingsWith(std::uint32_t compression) {
  return {.compression = compression, .clusterSize = kMiB, .pageSize = kMiB};
}

merge::Reconciler::Lacking LackingOf(SchemaRule rule) {
  using enum merge::Reconciler::Lacking;
  if (rule == SchemaRule::kSame) return kRefused;
  return rule == SchemaRule::kUnion ? kKept : kLeftOut;
}

}  // namespace

Outline GetOutline(const Inputs& inputs, const std::string& url, const std::string& dataset) {
  const Source source = inputs.Open(url, dataset, {""});
  Outline outline = source.Backend().GetOutline();
  outline.entries = source.GetEntries();
  if (source.IsTree() ||
      std::ranges::none_of(outline.columns, [](const auto& name) { return name.starts_with('_'); })) {
    return outline;
  }
  try {
    const Schema schema = inputs.Open(url, dataset).Backend().MakeSchema("unstored", SettingsWith(0));
    outline.carriers = merge::FindCarriers(rootio::DecodeFieldTree(schema.header));
  } catch (const Error&) {
    return outline;  // The column at fault may yet be left out. If not, opening it says the same.
  }
  return outline;
}

void Reshape(Source& source, Reshaping reshaping) { source.Backend().Reshape(std::move(reshaping)); }

std::string FieldsOf(const Source& source, std::uint32_t compression) {
  return source.Backend().MakeCopySchema("unstored", SettingsWith(compression)).header;
}

std::uint64_t NextClusterOf(const Source& source, std::uint64_t entry) { return source.Backend().FirstFed(entry); }

Reconciled Reconcile(const std::vector<InputFields>& inputs, SchemaRule rule, std::uint32_t compression) {
  // Projections stay only if they are the same everywhere, since their sources are named by number.
  const auto projections = merge::ListProjections(rootio::DecodeFieldTree(inputs.front().header));
  const bool flattens = std::ranges::any_of(inputs, [&](const InputFields& input) {
    return merge::ListProjections(rootio::DecodeFieldTree(input.header)) != projections;
  });
  const auto decode = [&](const InputFields& input) {
    rootio::FieldTree top = rootio::DecodeFieldTree(input.header);
    if (flattens) merge::Flatten(top);
    return top;
  };
  merge::Reconciler reconciler(LackingOf(rule), compression != 0);
  for (const InputFields& input : inputs) reconciler.Add(decode(input), input.input);
  const rootio::FieldTree all = reconciler.Finish();

  Reconciled result{.fields = rootio::EncodeFieldTree(all),
                    .variants = {},
                    .leftOut = {reconciler.LeftOut().begin(), reconciler.LeftOut().end()}};
  std::map<Bytes, std::size_t> variants;
  for (const InputFields& input : inputs) {
    rootio::FieldTree own = all;
    merge::KeepShared(own, decode(input));
    result.variants.push_back(variants.try_emplace(rootio::EncodeFieldTree(own), result.variants.size()).first->second);
  }
  if (variants.size() == 1) return result;
  std::vector<rootio::OwnedHeader> headers;
  for (const auto& [header, index] : variants) headers.push_back({header, "'" + inputs[index].input + "'"});
  try {
    rootio::UniteSchemas(headers);  // So that a field without a zero is found before anything is written.
  } catch (const UsageError& error) {
    throw Error(Describe(error) + ", or leave it out with --drop");
  }
  return result;
}

}  // namespace sheaf
