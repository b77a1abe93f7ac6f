// The part of MemberService that takes the grid's jobs and orders in, one at a time and in order.
#include "broker/member_service.h"
#include "common/log.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::string_view grid_case = "grid ";
/// A filter that fails gets another try, as it would from a local user. All else waits meanwhile.
constexpr int max_filter_faults = 3;
constexpr Duration rest_after_filter_fault = 2s;

/// The job that a directive would bring in, or the next edition of one.
const Submission* newcomer_in(const Directive& directive) {
    if (directive.submission) return &*directive.submission;
    return directive.control && directive.control->revised ? &*directive.control->revised : nullptr;
}

void fill_in(Quote& quote, const Submission& job) {
    quote.geometry = job.spec.geometry;
    quote.limits = job.limits;
    quote.terms = job.terms;
}

}  // namespace

bool MemberService::is_free(JobSpan ids) const {
    return ids.first >= std::max(first_free_id_, JobId{1}) && ids.count > 0 &&
           ids.first.value() < ids_per_issuer && ids.end().value() <= ids_per_issuer &&
           store_.jobs().jobs(ids, 1).empty();
}

/// As our site is to have it, but for its folder and its environment.
Submission MemberService::adopted(const Submission& job, const JobSpec& spec, Moment now) const {
    validate_at_door(spec);
    if (!spec.program.terminal.empty()) throw InputError{"It needs a terminal."};
    if (spec.type == JobType::workflow) throw InputError{"It is a whole workflow."};
    Submission own = broker_.consider(site(), spec, guests_.account_of(job.owner.name).viewer, now);
    own.id = job.id;
    // It keeps its seniority when it moves.
    own.submit_time = std::min(job.submit_time, now.utc);
    own.edition = job.edition;
    own.dependency = job.dependency;
    own.grid_user = job.owner.name;
    return own;
}

void MemberService::quote(const QuoteCall& call, const ReturnAddress& sender, Moment now) {
    std::vector<Lot> lots;
    for (const Submission& job : call.jobs) {
        Lot& lot = lots.emplace_back();
        try {
            auto held = store_.jobs().submission_of(job.id);
            if (held && (!is_adopted(*held) || !store_.jobs().has_unfinished(held->span())))
                throw InputError{"The site has had a job with this id."};
            // Only the job itself could be filtered, and by then it would have lost its place.
            if (!held && job.id != JobId{} && !settings_.site.filter.empty())
                throw InputError{"It takes only new jobs, since its filter might refuse one."};
            lot.add(held ? std::move(*held) : adopted(job, job.spec, now));
        } catch (const InputError& error) {
            lot.add_refusal(site(), error);
        }
    }
    market_.canvass(std::move(lots), {site()}, now, [this, sender](auto& quoted, Moment /*now*/) {
        const std::optional<SiteStatus> status = market_.status_of(site());
        if (!status) return post_.reply(sender, Refusal{false, "Its scheduler is not answering."});
        QuoteReply reply{*status};
        for (Lot& lot : quoted)
            fill_in(reply.quotes.emplace_back(lot.bids.front().quote), lot.forms.front());
        post_.reply(sender, std::move(reply));
    });
}

std::string MemberService::key_of_case() const {
    return fmt::format("{}{}:{}:{}", grid_case, epoch_, tie_->inbox.front().number,
                       tie_->filter_faults);
}

void MemberService::work_through_inbox(Moment now) {
    if (tie_->retry_at > now.steady) return;
    tie_->retry_at.reset();
    while (!tie_->inbox.empty() && !tie_->awaits_filter) {
        Directive& directive = tie_->inbox.front();
        try {
            if (std::optional<Proposal> proposal = case_for_filter(directive)) {
                tie_->awaits_filter = true;
                if (filter_.takes_as_repeat(proposal->key, proposal->sender)) return;
                return filter_.add(std::move(*proposal), settings_.site.filter,
                                   settings_.site.command_timeout, now.steady);
            }
            carry_out(directive, nullptr, now);
        } catch (const InputError& error) {
            refuse(directive, error.what(), now);
        }
        finish_directive();
    }
}

std::optional<Proposal> MemberService::case_for_filter(const Directive& directive) const {
    const Submission* job = newcomer_in(directive);
    if (!job) return std::nullopt;
    const Program program =
        directive.submission ? job->spec.program : subject_of(*directive.control).spec.program;
    const auto has = [&](const Digest& digest) {
        return database_.read("SELECT 1 FROM contents WHERE digest = ?", digest).next();
    };
    if (!has(program.environment) || (!program.script.empty() && !has(program.script)))
        throw InputError{"Its script or its environment did not arrive."};
    if (settings_.site.filter.empty()) return std::nullopt;
    validate_at_door(job->spec);
    Proposal proposal{key_of_case(), {}, guests_.account_of(job->owner.name).viewer, job->spec};
    if (!program.script.empty()) proposal.script = store_.jobs().content(program.script).bytes;
    if (directive.control) proposal.revision = {subject_of(*directive.control)};
    return proposal;
}

void MemberService::on_ruling(Filter::Ruled& ruled, Moment now) {
    const std::string& key = ruled.proposal.key;
    if (!key.starts_with(grid_case)) return BrokerService::on_ruling(ruled, now);
    if (!tie_ || !tie_->awaits_filter || key != key_of_case()) return;
    if (ruled.refusal && !ruled.refusal->is_input_error &&
        ++tie_->filter_faults < max_filter_faults) {
        tie_->awaits_filter = false;
        tie_->retry_at = now.steady + rest_after_filter_fault;
        return;
    }
    Directive& directive = tie_->inbox.front();
    try {
        if (ruled.refusal) throw InputError{ruled.refusal->message};
        carry_out(directive, &ruled.proposal.spec, now);
    } catch (const InputError& error) {
        refuse(directive, error.what(), now);
    }
    finish_directive();
    work_through_inbox(now);
}

Submission MemberService::subject_of(const Control& control) const {
    std::optional<Submission> job = store_.jobs().submission_of(control.jobs.first);
    if (!job || !is_adopted(*job) || control.jobs.end() > job->span().end())
        throw InputError{fmt::format("The site has no job {}.", printable(control.label))};
    return std::move(*job);
}

void MemberService::carry_out(Directive& directive, const JobSpec* spec, Moment now) {
    if (const auto& job = directive.submission) {
        Submission own = adopted(*job, spec ? *spec : job->spec, now);
        if (own.span() != job->span() || !is_free(own.span()))
            throw InputError{"The site has had a job with this id."};
        guests_.settle(own, store_.jobs());
        return broker_.send(std::move(own), out_);
    }
    if (!directive.control) return;
    Control& control = *directive.control;
    const Submission old = subject_of(control);
    if ((control.verb == Verb::release || control.verb == Verb::resume) &&
        database_.read("SELECT 1 FROM stopped_here WHERE submission = ?", old.id).next()) {
        return tie_->feed.add({directive.number,
                               {control.label, Effect::refused,
                                fmt::format("Job {} was stopped by an operator of its site.\n"
                                            "You can only cancel it.",
                                            control.label)}});
    }
    if (auto& next = control.revised) {
        JobSpec wanted = spec ? *spec : next->spec;
        wanted.program.script = old.spec.program.script;
        wanted.program.environment = old.spec.program.environment;
        wanted.program.workdir = old.spec.program.workdir;
        if (wanted.held && !old.spec.held && !next->spec.held)
            throw InputError{"The site's filter would hold such a job."};
        next = adopted(*next, wanted, now);
        if (next->span() != old.span() || next->owner.uid != old.owner.uid)
            throw InputError{"The site would no longer run it under the same account."};
        next->submit_time = old.submit_time;
    }
    tie_->directives[broker_.on_order({site(), std::move(control)}, out_)] = directive.number;
}

/// A job that is refused goes on record, so that the grid's broker is sure to hear of it.
void MemberService::refuse(Directive& directive, const std::string& why, Moment now) {
    if (directive.control)
        return tie_->feed.add({directive.number, {directive.control->label, Effect::invalid, why}});
    Submission job = std::move(directive.submission.value());
    if (!is_free(job.span()))
        return log::error(fmt::format("The grid sent job {}, whose id is taken.", job.id.value()));
    job.site = site();
    job.grid_user = job.owner.name.empty() ? "unknown" : job.owner.name;
    job.owner = {UINT32_MAX, UINT32_MAX, job.grid_user};
    store_.jobs().add(job);
    Job& record = out_.jobs.emplace_back(Job::of(job));
    record.finish({.time = now.utc, .reason = why});
    record.is_refused = true;
}

void MemberService::finish_directive() {
    applied_ = tie_->inbox.front().number;
    tie_->inbox.pop_front();
    tie_->awaits_filter = false;
    tie_->filter_faults = 0;
    store_.record(out_);
    save_progress();
}

}  // namespace tercet
