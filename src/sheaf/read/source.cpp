#include "sheaf/source.hpp"

#include "sheaf/inputs.hpp"
#include "sheaf/read/source_backend.hpp"

namespace sheaf {

Source Source::Open(const std::string& path, const std::string& dataset, const std::vector<std::string>& columns) {
  return Inputs().Open(path, dataset, columns);
}

Source::Source(std::unique_ptr<SourceBackend> backend) : backend_(std::move(backend)) {}
Source::Source(Source&& other) noexcept = default;
Source& Source::operator=(Source&& other) noexcept = default;
Source::~Source() = default;

std::uint64_t Source::GetEntries() const { return backend_->Entries(); }

const std::vector<std::string>& Source::GetColumns() const { return backend_->Columns(); }

bool Source::IsTree() const { return backend_->IsTree(); }

ReadResult Source::Read(std::uint64_t first, std::uint64_t last, const Progress& progress) {
  return backend_->Read({.first = first, .last = last}, progress);
}

}  // namespace sheaf
