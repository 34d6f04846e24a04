// The one HTML of a report: for the page, a notebook and --html.
#pragma once

#include <string>

#include "rules/judge.h"

namespace whygpu {

/// A fragment with its own style and script, which loads nothing and takes the colours of what it is put in. It can be
/// read without both, as a notebook that is not trusted shows it. `afterword` is plain text, to follow the report.
std::string diagnosis_html(const Diagnosis& diagnosis, const Facts& facts, const std::string& afterword = "");

/// A whole file that holds such a fragment.
std::string html_page(const std::string& fragment);

}  // namespace whygpu
