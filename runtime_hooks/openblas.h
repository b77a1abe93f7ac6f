// Lets OpenBLAS fit itself to a malleable job's share.
//
// It cuts its work into `omp_get_max_threads()` pieces that spin for each other, so it hangs in a
// smaller team. We lower that answer instead, and for OpenBLAS alone: an application may size its
// arrays by it once and for all.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime_hooks/call_site.h"
#include "runtime_hooks/elf_object.h"

namespace tercet::hooks {

CallerKind kind_of(const ElfObject& caller);

/// What OpenBLAS is told when the runtime's own answer is `threads`.
std::uint32_t answer_openblas(std::uint32_t threads);

/// Whether to keep a call of `omp_set_num_threads` from the runtime. OpenBLAS sets the number that
/// it was told, which would hold the whole application down after the share has grown again.
bool withhold_setting(CallerKind caller, std::uint32_t threads);

/// The setting that was withheld on this thread. OpenBLAS's own regions still get it.
std::optional<std::uint32_t> withheld_setting();

}  // namespace tercet::hooks
