// The part of BrokerService that takes jobs in, and changes to them.
#include "broker/broker_service.h"
#include "broker/flows/transfers.h"
#include "common/rules/routing.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::size_t max_key_bytes = 256;

std::string key_of(const Viewer& caller, std::string_view purpose, const std::string& key) {
    if (key.empty() || key.size() > max_key_bytes)
        throw InputError{"A submission or an update needs an idempotency key."};
    return fmt::format("{}{}:{}", purpose, caller.user.uid, key);
}

ControlReply only(const std::string& label, Effect effect, std::string message) {
    return {{{label, effect, std::move(message)}}};
}

}  // namespace

void BrokerService::submit(const Viewer& caller, const ReturnAddress& sender, SubmitCall& call,
                           Moment now) {
    if (call.script.size() > max_script_bytes || call.environment.size() > max_environment_bytes) {
        throw InputError{fmt::format("A script may have {} MiB at most, and an environment {} MiB.",
                                     max_script_bytes >> 20, max_environment_bytes >> 20)};
    }
    Program& program = call.spec.program;
    program.script = program.interpreter.empty() ? Digest{} : digest_of(call.script);
    program.environment = digest_of(call.environment);
    if (caller.user.uid == 0 && settings_.access.all_users && !settings_.access.allow_root) {
        throw Forbidden{"this site runs no jobs as root.",
                        "Submit as an ordinary user, or set access.allow_root."};
    }
    if (caller.holds_credential && !program.terminal.empty())
        throw InputError{"A 'tercet run' cannot reach the grid from here.", "Use 'tercet submit'."};
    std::string key = key_of(caller, call.dry_run ? "dry run " : "", call.key);
    if (repeat_reply(key, caller, sender) || filter_.takes_as_repeat(key, sender)) return;
    const std::int32_t most = settings_.access.max_submissions;
    if (!call.dry_run && !headcount_.admits(caller.user.uid, most, now.steady)) {
        return post_.reply(
            sender, Refusal{false, fmt::format("{} already has {} yet to end, which is the limit "
                                               "(access.max_submissions).\nWait for some, or "
                                               "cancel them. An array counts as one.",
                                               caller.user.name, counted(most, "submission"))});
    }
    if (call.workflow) return submit_workflow(caller, sender, call, key, now);
    // Only the broker's own jobs have these.
    call.spec.type = JobType::job;
    call.spec.lineage = {};
    // So that a workflow's step that only stages can be tried out.
    if (call.dry_run && program.is_staged() && WorkflowStep{.spec = call.spec}.only_stages()) {
        call.spec = transfer_job(call.spec, "");
        call.script = transfer_script();
    }
    propose({std::move(key), sender, caller, std::move(call.spec), std::move(call.script),
             std::move(call.environment), call.dry_run},
            now);
}

void BrokerService::update(const Viewer& caller, const ReturnAddress& sender,
                           const UpdateCall& call, Moment now) {
    const std::string label = to_string(call.name);
    try {
        std::string key = key_of(caller, "update ", call.key);
        if (store_.update_with_key(key)) {
            syncing_[broker_.on_sync(now)] = {sender, caller, UpdateCall{.key = std::move(key)}};
            return;
        }
        auto [old, span] = store_.jobs().resolve(call.name);
        if (!caller.may_see(old))
            throw Forbidden{fmt::format("job {} belongs to {}.", label, old.owner.name)};
        if (span != old.span()) {
            throw InputError{fmt::format("Job {} is one task of an array.", label),
                             fmt::format("Update all of it: tercet update {}", old.id.value())};
        }
        if (old.is_workflow()) {
            throw InputError{
                fmt::format("Job {} is a workflow, and cannot be changed.", label),
                "Update one of its jobs that waits or has failed. 'tercet show' lists them."};
        }
        if (auto verdict = conductor_.on_update(old, call))
            return post_.reply(sender, ControlReply{{std::move(*verdict)}});
        if (is_adopted(old)) {
            throw InputError{fmt::format("Job {} came from the grid.", label),
                             "Update it at the grid's broker."};
        }
        const bool by_operator = old.owner.uid != caller.user.uid;
        Proposal proposal{std::move(key), sender, owner_of(old), revise(old.spec, call)};
        if (!by_operator && !caller.holds_credential) proposal.owner.groups = caller.groups;
        if (const Digest& script = old.spec.program.script;
            !script.empty() && !settings_.site.filter.empty())
            proposal.script = store_.jobs().content(script).bytes;
        proposal.revision = {std::move(old), by_operator, call.options.empty(),
                             std::ranges::count(call.options, "dependency") > 0,
                             std::ranges::count(call.options, "cpus-per-task") > 0};
        propose(std::move(proposal), now);
    } catch (const InputError& error) {
        post_.reply(sender, only(label, Effect::invalid, error.what()));
    } catch (const Forbidden& error) {
        post_.reply(sender, only(label, Effect::refused, error.what()));
    }
}

void BrokerService::propose(Proposal proposal, Moment now) {
    validate_at_door(proposal.spec);
    const SiteConfig& site = settings_.site;
    if (filter_.takes_as_repeat(proposal.key, proposal.sender)) return;
    if (site.filter.empty()) return accept(proposal, now);
    filter_.add(std::move(proposal), site.filter, site.command_timeout, now.steady);
}

void BrokerService::on_ruling(Filter::Ruled& ruled, Moment now) {
    auto& [proposal, refusal] = ruled;
    try {
        if (!refusal) return accept(proposal, now);
    } catch (const InputError& error) {
        refusal = {true, error.what(), error.option()};
    }
    if (!proposal.revision) return turn_down(proposal, std::move(*refusal), now);
    post_.reply(proposal.sender, only(std::to_string(proposal.revision->old.id.value()),
                                      refusal->is_input_error ? Effect::invalid : Effect::refused,
                                      refusal->message));
}

void BrokerService::turn_down(const Proposal& proposal, Refusal refusal, Moment now) {
    if (proposal.task) return conductor_.on_refused(*proposal.task, refusal, now.utc);
    post_.reply(proposal.sender, std::move(refusal));
}

void BrokerService::accept(Proposal& proposal, Moment now) {
    Program& program = proposal.spec.program;
    if (program.secret.empty() && proposal.spec.geometry.tasks > 1 && settings_.secret)
        program.secret = settings_.secret();
    proposal.revision ? accept_revision(proposal, now) : find_site(proposal, now);
    store_.record(out_);
}

void BrokerService::accept_job(Proposal& proposal, Submission job,
                               std::optional<SiteChoice> choice) {
    if (proposal.task && !conductor_.still_wants(*proposal.task)) return;
    const User account = std::exchange(job.owner, proposal.owner.user);
    job.dependency = namesakes_.resolve(job);
    dependencies_.require_room_for(job);
    Workflow staging = plan_staging(proposal, job);
    if (!proposal.dry_run) {
        const Program& program = job.spec.program;
        if (!program.script.empty())
            store_.jobs().add({program.script, std::move(proposal.script)});
        store_.jobs().add({program.environment, std::move(proposal.environment)});
        SiteChoice placed = choice.value_or(SiteChoice{job.submit_time, job.site});
        job.owner = account;
        settle_in(job, proposal.owner.user, placed);

        job.id = broker_.on_submit(job, out_);
        if (choice && !proposal.spec.stays()) note_if_unsent(job.site, job.id);
        if (choice || placed.runs_as) store_.place(job.id, placed, proposal.spec);
        follow(job);
        if (!staging.steps.empty()) conductor_.begin(job, std::move(staging));
        if (proposal.task) return conductor_.on_accepted(*proposal.task, job.id);
        store_.add_key(proposal.key, job.id);
    }
    reply_with(std::move(job), std::move(choice), proposal.owner, proposal.sender);
}

void BrokerService::follow(const Submission& job) {
    namesakes_.add(job);
    notices_.follow(job);
    if (job.begins_blocked()) dependencies_.watch(job.id);
}

bool BrokerService::repeat_reply(const std::string& key, const Viewer& caller,
                                 const ReturnAddress& sender) {
    std::optional<Submission> earlier = store_.submission_with_key(key);
    if (earlier) reply_with(std::move(*earlier), {}, caller, sender);
    return earlier.has_value();
}

void BrokerService::reply_with(Submission job, std::optional<SiteChoice> choice,
                               const Viewer& caller, const ReturnAddress& sender) {
    censor(job, caller);
    // So that the command can warn that no mail will come.
    if (settings_.site.notify.empty()) job.spec.mail_events = 0;
    const SiteRecord* site = broker_.site(job.site);
    const bool is_under_our_rules = site && !site->is_member() && !settings_.has_batch_system;
    auto idle = is_under_our_rules ? idle_options(*settings_.site.rules, job.spec)
                                   : std::vector<std::string>{};
    post_.reply(sender, SubmitReply{std::move(job), std::move(choice), std::move(idle)});
}

Submission BrokerService::next_edition(Proposal& proposal, Moment now) {
    const auto& [old, by_operator, is_only_throttle, names_dependency, names_cores] =
        proposal.revision.value();
    if (proposal.spec.held && !old.spec.held)
        throw InputError{"The site's filter would hold such a job.",
                         "Cancel it, and submit another."};
    Submission job = consider(old.site, proposal.spec, proposal.owner, now);
    job.id = old.id;
    job.owner = old.owner;
    job.submit_time = old.submit_time;
    job.spec.site = old.spec.site;
    job.spec.held = old.spec.held;
    job.edition = old.edition + 1;
    const bool keeps_dependency = !names_dependency && job.spec.dependency == old.spec.dependency;
    job.dependency = keeps_dependency ? old.dependency : namesakes_.resolve(job);
    if (!keeps_dependency) dependencies_.require_room_for(job);
    return job;
}

void BrokerService::accept_revision(Proposal& proposal, Moment now) {
    const Proposal::Revision& revision = proposal.revision.value();
    const Submission& old = revision.old;
    const std::string label = std::to_string(old.id.value());
    const auto refuse = [&](std::string_view why) {
        post_.reply(proposal.sender,
                    only(label, Effect::refused, fmt::format("Job {} {}", label, why)));
    };
    if (!broker_.site(old.site) || !store_.jobs().has(old.id)) return refuse("has already ended.");
    if (store_.jobs().submission_of(old.id).value().site != old.site)
        return refuse("has just moved to another site.\nTry again.");
    // This one would be for an edition that the other is about to replace.
    if (store_.has_update_under_way(old)) {
        return post_.reply(
            proposal.sender,
            only(label, Effect::refused,
                 fmt::format("Site {} has yet to take an earlier update of job {}.\nTry again when "
                             "it has.",
                             old.site, label)));
    }
    Control control{.verb = Verb::update,
                    .jobs = old.span(),
                    .label = label,
                    .by_operator = revision.by_operator,
                    .edition = old.edition};
    if (revision.is_only_throttle) {
        control.throttle = proposal.spec.array.value().throttle;
    } else {
        control.revised = next_edition(proposal, now);
        control.renews_dependency = revision.names_dependency;
        control.renews_size = revision.names_cores;
    }
    on_order_about(old);
    SyncingCall syncing{proposal.sender, proposal.owner, ControlCall{}, {std::nullopt}};
    if (control.revised && settings_.site.notify.empty() &&
        (control.revised->spec.mail_events & ~old.spec.mail_events) != 0)
        syncing.remark = "This site will send no mail about the job.";
    syncing_[broker_.on_control({{old.site, std::move(control)}}, now, out_)] = std::move(syncing);
    store_.add_update(proposal.key, {old.id, old.edition, out_.directives.back().directive.number});
}

/// The site's own verdict went to the first call, so this one's follows from the records.
ControlReply BrokerService::reply_to_repeat(const UpdateCall& call) const {
    const BrokerStore::Update update = store_.update_with_key(call.key).value();
    const Submission job = store_.jobs().submission_of(update.submission).value();
    const std::string label = std::to_string(job.id.value());
    if (job.edition > update.edition) {
        // Of the updates for one edition the site takes only one, and no record says which.
        Rows rivals =
            database_.read("SELECT count(*) FROM updates WHERE submission = ? AND edition = ?",
                           job.id, update.edition);
        if (rivals.next() && rivals.number(0) == 1) return only(label, Effect::done, "");
        return only(label, Effect::refused,
                    fmt::format("Job {} has been changed, but perhaps by another update.\nLook at "
                                "it, and try again if need be.",
                                label));
    }
    if (store_.has_update_under_way(job)) return {{until_ruled(job.site, label)}};
    return only(label, Effect::refused,
                fmt::format("Job {} had started or ended, and was not changed.", label));
}

}  // namespace tercet
