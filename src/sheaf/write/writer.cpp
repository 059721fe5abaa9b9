#include "sheaf/writer.hpp"

#include <ROOT/REntry.hxx>
#include <ROOT/RNTupleModel.hxx>
#include <utility>

#include "sheaf/dataset.hpp"
#include "sheaf/source.hpp"
#include "sheaf/write/writer_core.hpp"

namespace sheaf {
namespace {

[[noreturn]] void ThrowMovedFrom() { throw UsageError("this Writer was moved from"); }

[[gnu::always_inline]] inline WriterCore& Usable(WriterCore* core) {
  if (core == nullptr) [[unlikely]]
    ThrowMovedFrom();
  core->GetSession().RequireHome();
  return *core;
}

}  // namespace

const std::string& Dataset::GetName() const { return state_->declaration.name; }

std::vector<std::pair<std::uint64_t, std::uint64_t>> Dataset::GetCovered() const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  const Coverage& coverage = state_->session->GetCoverage();
  if (!coverage.contains(GetName())) return ranges;
  for (const Span& range : coverage.at(GetName())) ranges.emplace_back(range.offset, range.End());
  return ranges;
}

Writer Dataset::CreateWriter() const {
  state_->session->RequireHome();
  auto core = MakeAtHome<WriterCore>(state_);
  state_->session->Register(core);
  return Writer(std::move(core));
}

Writer& Writer::operator=(Writer&& other) noexcept {
  const Writer replaced(std::exchange(core_, std::move(other.core_)));
  return *this;
}

Writer::~Writer() {
  if (core_ && core_->GetSession().IsAtHome()) core_->Close();
}

WriterCore& Writer::Core() const { return Usable(core_.get()); }

std::unique_ptr<ROOT::REntry> Writer::CreateEntry() const { return GetModel().CreateEntry(); }

const ROOT::RNTupleModel& Writer::GetModel() const {
  Core().KeepToOwnThread();
  return Core().GetFiller().Model();
}

std::size_t Writer::Fill(ROOT::REntry& entry) {
  WriterCore& core = Usable(core_.get());
  EntryFiller& filler = core.GetFiller();
  const std::size_t size = core.Change([&] { return filler.Fill(entry); });
  core.CountEntry();
  return size;
}

void Writer::FillBatch(const Batch& batch) { Core().FillBatch(batch); }

void Writer::Copy(Source& source, std::uint64_t first, std::uint64_t last, const Progress& progress) {
  Core().Copy(source.Backend(), {.first = first, .last = last}, progress);
}

void Writer::ThrowIfFailed() const { Core().GetSession().GetFailure().ThrowIfSet(); }

void Writer::FlushCluster() { Core().FlushCluster(); }

std::uint64_t Writer::GetEntries() const { return Core().Entries(); }

void Writer::SetOrderKey(OrderKey key) { Core().SetOrderKey(key, false); }

void Writer::CoverFrom(std::uint64_t position) {
  Core().KeepToOwnThread();
  Core().SetOrderKey({.major = position}, true);
}

void Writer::Skip(std::uint64_t entries) { Core().Skip(entries); }

void Writer::SetRepresentation(const std::string& field, std::uint16_t index) {
  WriterCore& core = Core();
  core.KeepToOwnThread();
  EntryFiller& filler = core.GetFiller();
  core.Change([&] { filler.SetRepresentation(field, index); });
}

void Writer::Close() { Core().Close(); }

}  // namespace sheaf
