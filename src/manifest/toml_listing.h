#pragma once

#include "manifest/listing.h"
#include "manifest/toml_values.h"

namespace whygpu {

/// Each fills a listing that has its one file.
void read_pyproject(const toml::table& top, Listing& listing);
void read_uv_lock(const toml::table& top, Listing& listing);
void read_poetry_lock(const toml::table& top, Listing& listing);
void read_pylock(const toml::table& top, Listing& listing);

}  // namespace whygpu
