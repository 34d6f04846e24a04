// A reader for each format. Each throws InputError.
#pragma once

#include <optional>

#include "manifest/listing.h"

namespace whygpu {

Listing read_requirements_listing(ManifestFile file, const FileReader& read);
/// A project's file or a lock.
Listing read_toml_listing(ManifestFile file);

/// A requirement as PEP 508 writes it, or the address of a wheel, a folder or a repository. Its name is empty if the
/// address does not tell it. Nothing if pip would refuse it.
std::optional<Entry> entry_from_requirement(const std::string& text);

[[noreturn]] void refuse_line(const ManifestFile& file, std::size_t line, const std::string& why);
/// For an error: short, and without secrets.
std::string quoted_line(const std::string& text);

}  // namespace whygpu
