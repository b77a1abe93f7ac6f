// Runs at the start of every region. It makes no system call unless the team changes.
#include "runtime_hooks/team.h"

#include <algorithm>

#include "runtime_hooks/job_page.h"
#include "runtime_hooks/openblas.h"
#include "runtime_hooks/share.h"
#include "runtime_hooks/slot.h"

namespace tercet::hooks {
namespace {

std::uint32_t malleable_team(page::Page& page, CallerKind caller, std::uint32_t usual) {
    switch (caller) {
    case CallerKind::application: return limit_to_share(page, usual);
    case CallerKind::openblas: return withheld_setting().value_or(usual);
    case CallerKind::embeds_openblas: return usual;
    }
    return usual;
}

}  // namespace

std::uint32_t fit_team(const CallSite& site, std::uint32_t requested) {
    page::Page* page = job_page();
    if (page == nullptr || site.nesting_level() > 0) return requested;

    const bool is_open = requested == unspecified_team;
    const std::uint32_t usual = is_open ? site.max_threads() : requested;
    const std::uint32_t team =
        is_open && page->malleable != 0 ? malleable_team(*page, site.kind, usual) : usual;
    publish_team(*page, std::min(team, site.thread_limit));
    return team < usual ? team : requested;
}

}  // namespace tercet::hooks
