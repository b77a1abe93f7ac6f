#include "cli/job_view.h"

#include <algorithm>
#include <array>

#include "cli/command.h"
#include "common/calendar.h"
#include "common/roster.h"
#include "common/text.h"

namespace tercet {

std::optional<TimePoint> JobView::start_time() const {
    return attempt() ? attempt()->start_time : std::nullopt;
}

std::optional<Duration> JobView::run_time(TimePoint now) const {
    const auto start = start_time();
    return start ? std::optional{job.end_time.value_or(now) - *start} : std::nullopt;
}

const Performance* JobView::performance() const {
    return attempt() && attempt()->performance ? &*attempt()->performance : nullptr;
}

std::string JobView::node() const {
    return attempt() && !attempt()->allocations.empty() ? attempt()->allocations[0].node : "";
}

std::string JobView::nodes() const {
    const std::size_t count = attempt() ? attempt()->allocations.size() : 0;
    return count > 1 ? fmt::format("{}+{}", node(), count - 1) : node();
}

Terms JobView::terms() const {
    const JobSpec& spec = submission.spec;
    const bool has_been_routed = !submission.owner.name.empty();
    return has_been_routed ? submission.terms
                           : Terms{spec.queue, spec.level, spec.account, spec.reservation};
}

std::string JobView::dependency() const {
    return submission.dependency.empty() ? submission.spec.dependency : submission.dependency;
}

std::string JobView::reason() const {
    if (job.state != JobState::pending) return job.reason;
    if (site_is_silent) return fmt::format("site {} is not answering", submission.site);
    if (job.is_blocked) return blockage_of(submission);
    if (!job.is_dispatched() && submission.spec.begin > Moment::now().utc)
        return "not to begin before " + local_time(*submission.spec.begin);
    // Only the head of the queue has its reason on record, or each pass would rewrite every job.
    return job.reason.empty() ? "behind earlier jobs" : job.reason;
}

std::string JobView::note() const {
    if (!job.geometry.malleable) {
        if (!attempt() || attempt()->sized_because.empty()) return {};
        return fmt::format("got {} {}", to_string(attempt()->allocations.at(0).guaranteed),
                           attempt()->sized_because);
    }
    if (!submission.spec.program.hooks) return "keeps its cores: it was submitted with --no-hooks";
    if (!attempt() || attempt()->fixed_because().empty()) return {};
    return "keeps its cores: " + attempt()->fixed_because();
}

std::string JobView::output() const {
    const std::string& pattern = submission.spec.program.output;
    return pattern.empty() ? "" : output_path(pattern, submission, job.id(), node());
}

std::string JobView::error() const {
    const std::string& pattern = submission.spec.program.error;
    return pattern.empty() ? output() : output_path(pattern, submission, job.id(), node());
}

std::vector<Process> JobView::processes() const {
    std::vector<Process> all;
    if (!attempt()) return all;
    for (const Step& step : attempt()->steps)
        std::ranges::copy(step.processes, std::back_inserter(all));
    return all;
}

void JobView::for_each_task(const std::function<void(const JobView&)>& visit) const {
    JobView task = *this;
    for (JobId id = job.id(); id < job.span.end(); id = id + 1) {
        task.job.span = {id};
        visit(task);
    }
}

std::string_view name_of(JobType type) {
    constexpr std::array names{"job", "transfer", "workflow"};
    return names.at(static_cast<std::size_t>(type));
}

const Submission& submission_of(const Job& job, const std::vector<Submission>& in_order) {
    return in_order.at(std::ranges::lower_bound(in_order, job.submission, {}, &Submission::id) -
                       in_order.begin());
}

void for_each_job(const JobsReply& page, const JobVisitor& visit) {
    auto caption = page.captions.begin();
    Submission captioned;
    for (const Job& job : page.jobs) {
        const bool has_caption = caption != page.captions.end() && caption->id == job.submission;
        if (has_caption) {
            captioned.id = caption->id;
            captioned.spec.name = caption->name;
            captioned.owner.name = caption->user;
            captioned.site = caption++->site;
        }
        const Submission& submission =
            has_caption ? captioned : submission_of(job, page.submissions);
        visit({submission, job, std::ranges::count(page.silent_sites, submission.site) > 0});
    }
}

void for_each_job(Client& broker, JobsCall call, const JobVisitor& visit) {
    auto page = broker.call<JobsReply>(call);
    warn_if_stale(page);
    const std::vector<std::string> silent_sites = page.silent_sites;
    while (true) {
        for_each_job(page, visit);
        if (!page.next) return;
        call.from = *page.next;
        page = broker.call<JobsReply>(call);
        page.silent_sites = silent_sites;
    }
}

void warn_if_stale(const JobsReply& page) {
    if (page.silent_sites.empty()) return;
    const Words own = read_roster(Home::from_environment()).value_or(Roster{}).sites;
    for (const std::string& site : page.silent_sites) {
        const bool is_own = std::ranges::count(own, site) > 0;
        // One of many members may be away for weeks, and is then of interest only for its jobs.
        if (!is_own && !page.next &&
            std::ranges::count(page.submissions, site, &Submission::site) == 0 &&
            std::ranges::count(page.captions, site, &Caption::site) == 0)
            continue;
        warn(fmt::format("Site {} is not answering, so its jobs are as it last reported them.\n{}",
                         site,
                         is_own ? "If it is down, revive it: tercet up"
                                : "It will catch up when its administrator has it back."));
    }
}

std::string describe(const Tally& tally) {
    Words parts;
    for (std::size_t state = 0; state < tally.size(); ++state) {
        if (tally[state] == 0) continue;
        parts.push_back(fmt::format("{} {}", tally[state], name_of(static_cast<JobState>(state))));
    }
    return join(parts, ", ");
}

std::unique_ptr<Client> connect_to_broker() {
    auto broker = std::make_unique<Client>(Home::from_environment(), Role::broker);
    broker->on_trouble(warn);
    return broker;
}

}  // namespace tercet
