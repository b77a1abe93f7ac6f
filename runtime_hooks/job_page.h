// The process's mapping of its job's page, made on first use and inherited across fork.
#pragma once

#include "runtime_hooks/page.h"

namespace tercet::hooks {

/// Null outside a job, or if the page is not one that we understand.
page::Page* job_page();

}  // namespace tercet::hooks
